"""R's model formulas, and the design matrices that they stand for."""
