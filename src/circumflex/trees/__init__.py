"""CART and C5.0: numba kernels on plain arrays, and their scikit-learn estimators."""
