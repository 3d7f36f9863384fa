"""Numerical routines on plain arrays, which know nothing of methods or resampling."""
