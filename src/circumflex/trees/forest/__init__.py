"""Random forests (Breiman, 2001), grown with the draws and the rounding of R's randomForest."""
