"""The resampling loop, the choice of a candidate, the fit and its file, and learning curves."""
