"""Hypothesis tests, screening and the comparison of models."""
