"""Random forests as R's ranger grows them (Wright and Ziegler, 2017)."""
