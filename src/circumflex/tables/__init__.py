"""Files, factor levels, formulas and design matrices: all that checks input."""
