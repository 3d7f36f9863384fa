"""Recursive feature elimination (Guyon, Weston, Barnhill and Vapnik, 2002): caret's `rfe`."""
