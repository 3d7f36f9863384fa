"""Limits on input, set far above real use. docs/limits.md lists them."""

FORMULA_CHARACTERS = 100_000
FORMULA_NESTING = 50
DESIGN_COLUMNS = 10_000
DESIGN_CELLS = 500_000_000
LARGEST_VALUE = 1e100  # so that sums of squares stay finite
FACTOR_LEVELS = 1_000
GROUPED_LEVELS = 26  # for CART with three classes or more, where each further level doubles the search
PAIRED_CLASSES = 100  # for a support vector machine, which fits every pair
FOREST_ROWS = 1_000_000_000  # rows times trees
GRID_CANDIDATES = 10_000
RESAMPLES = 100_000
RESAMPLED_ROWS = 1_000_000_000
UNPACKED_BYTES = 2 * 1024**3
R_OBJECTS = 2_000_000  # vectors, lists and their cells in one file from R
R_NESTING = 20_000
MANIFEST_BYTES = 200 * 1024**2
SPEC_BYTES = 1_000_000
STUDY_INSTRUMENTS = 100
STUDY_MODELS = 100
STUDY_PARTITIONS = 1_000
STUDY_CLASSES = 50
CURVE_CUTS = 10_000
NETWORK_WEIGHTS = 10_000  # the minimiser keeps a square matrix of them
