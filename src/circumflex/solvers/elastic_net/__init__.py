"""The elastic net by coordinate descent (Friedman, Hastie and Tibshirani, 2010)."""
