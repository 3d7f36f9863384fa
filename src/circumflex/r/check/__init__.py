"""The cross-check against live caret."""
