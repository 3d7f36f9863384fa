"""The comparison of resampled models."""
