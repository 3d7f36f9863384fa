"""Scores and the confusion matrix."""
