"""The R script for a fit, and the cross-check against live caret."""
