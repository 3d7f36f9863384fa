# Type checkers and editors cannot follow the lazy loading in __init__.py.
from circumflex import workload as workload
from circumflex.common.errors import CircumflexError as CircumflexError
from circumflex.common.errors import InputError as InputError
from circumflex.diagnostics.importance import var_imp as var_imp
from circumflex.diagnostics.learning import learning_curve as learning_curve
from circumflex.inference.comparison.resamples import resamples as resamples
from circumflex.inference.hypothesis.screening import screen as screen
from circumflex.metrics.confusion import confusion_matrix as confusion_matrix
from circumflex.metrics.summaries import default_summary as default_summary
from circumflex.metrics.summaries import multi_class_summary as multi_class_summary
from circumflex.metrics.summaries import post_resample as post_resample
from circumflex.metrics.summaries import two_class_summary as two_class_summary
from circumflex.plots.features import feature_plot as feature_plot
from circumflex.preprocessing.filters import find_correlation as find_correlation
from circumflex.preprocessing.filters import near_zero_var as near_zero_var
from circumflex.preprocessing.preprocess import pre_process as pre_process
from circumflex.preprocessing.sampling import down_sample as down_sample
from circumflex.preprocessing.sampling import up_sample as up_sample
from circumflex.r.check.cross_check import cross_check as cross_check
from circumflex.resampling.splits import create_data_partition as create_data_partition
from circumflex.resampling.splits import create_folds as create_folds
from circumflex.resampling.splits import create_multi_folds as create_multi_folds
from circumflex.resampling.splits import create_resample as create_resample
from circumflex.resampling.splits import group_k_fold as group_k_fold
from circumflex.saving.files import load as load
from circumflex.stream import Stream as Stream
from circumflex.study.study import Study as Study
from circumflex.tables.formulas.dummy_vars import dummy_vars as dummy_vars
from circumflex.tables.readers.files import read_table as read_table
from circumflex.training.control import TrainControl as TrainControl
from circumflex.training.fit import Fit as Fit
from circumflex.training.train import train as train
from circumflex.trees.c50.estimator import C50Classifier as C50Classifier
from circumflex.trees.cart.estimators import CARTClassifier as CARTClassifier
from circumflex.trees.cart.estimators import CARTRegressor as CARTRegressor

__version__: str
