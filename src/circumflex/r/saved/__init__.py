"""Fits that R wrote: read as they were recorded, and trained again."""
