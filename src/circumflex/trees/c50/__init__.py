"""C5.0 trees and rule sets, with boosting and winnowing, equal to those of R's C50.

Quinlan (1993), C4.5: Programs for Machine Learning; Kuhn and Johnson (2013), Applied Predictive Modeling, ch. 14.

Start at `fitting.py`. `trials.py` lays out the arrays of `layout.py`, and `boosting.py` takes each trial through
growing, pruning, finishing and, if asked, rules. The kernels allocate nothing and never recurse.
"""
