"""Splits, and the schemes that draw them."""
