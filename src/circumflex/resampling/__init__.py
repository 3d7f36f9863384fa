"""Splits, class sampling and pre-processing."""
