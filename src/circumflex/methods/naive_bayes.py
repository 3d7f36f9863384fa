"""Naive Bayes as the package naivebayes has it: caret's "naive_bayes"."""

from circumflex.methods.base import bayes
from circumflex.methods.base.counterpart import Counterpart, Difference
from circumflex.methods.base.parameters import number, only

_ONE_VALUE = Difference(
    "class with one value",
    "In some model's training rows, a class has under two values of a column, and so no normal density. R predicts "
    "nothing, unless the new rows have missing values. circumflex always records a failure.",
    lambda usage: bool(usage.prepared.gaps().any()) and any("under two values" in cause for cause in usage.failures),
)


class NaiveBayes(bayes.Bayes):
    name = "naive_bayes"
    parameters = (number("laplace", "Laplace Correction"), *bayes.KERNEL_PARAMETERS)
    fixed_options = (only("usepoisson", False),)
    counterpart = Counterpart(
        ("naivebayes",),
        bayes.TOLERANCE,
        bayes.CAVEAT,
        (*bayes.bayes_differences(lambda: NaiveBayes()), _ONE_VALUE),
        takes_factors=True,
        needs_two_levels=True,
    )
    takes_gaps = True
    reads_nearest = False
    least_deviation = 0.001
