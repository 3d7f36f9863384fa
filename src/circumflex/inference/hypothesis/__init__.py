"""Hypothesis tests and screening."""
