"""One small file per caret method: its grid, its fit and its cheap sub-models."""
