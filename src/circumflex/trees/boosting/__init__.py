"""Stochastic gradient boosting (Friedman, 2002), with the numbers of R's gbm."""
