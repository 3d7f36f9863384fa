"""The methods paragraph: what was done, in words that a paper can take as they are."""

import platform
from importlib.metadata import version
from typing import TYPE_CHECKING

import circumflex
from circumflex.common.display import counted, joined
from circumflex.inference.hypothesis.result import ALPHA
from circumflex.study.data import Sample
from circumflex.study.models import CLASSES, learners
from circumflex.study.report.data_chapter import missing_codes
from circumflex.study.spec import Settings, intervals

if TYPE_CHECKING:
    from circumflex.study.study import Study

_SAMPLINGS = {
    "up": "up-sampling",
    "down": "down-sampling",
    "smote": "SMOTE (Chawla et al., 2002)",
    "smote_hybrid": "SMOTE (Chawla et al., 2002) for the classes below the mean size and thinning for those above it",
}
_LIBRARIES = ("numpy", "pandas", "scipy", "numba", "statsmodels", "pingouin")


def methods_paragraph(study: "Study") -> str:
    settings, classes = study.settings, study.classes
    bands = [
        label if label == interval else f"{label} {interval}"
        for label, interval in zip(classes.labels, intervals(classes.breaks), strict=True)
    ]
    sentences = [
        *map(_sample, study.samples),
        f"The rating was cut into {len(bands)} classes: {joined(bands)}.",
        f"For each instrument we fitted {joined(model.words for model in study.models.values())}.",
        *_resampling(settings, is_grouped=study.group is not None),
        *dict.fromkeys(sentence for sample in study.samples for sentence in missing_codes(sample)),
        *_gaps(study),
        "Reliability is Cronbach's (1951) alpha, on the rows that answer all of an instrument's items.",
        *_comparison(study),
        _software(settings),
    ]
    return " ".join(sentences)


def _sample(sample: Sample) -> str:
    people = "" if sample.groups is None else f" from {sample.groups.max() + 1:,} respondents"
    unrated = f", after leaving out {sample.unrated:,} without a rating" if sample.unrated else ""
    instruments = joined(f"{name} ({counted(len(items), 'item')})" for name, items in sample.items.items())
    covariates = f", each with {joined(sample.covariates)} added" if sample.covariates else ""
    return (
        f"We predicted the rating {sample.ratings.name} from {instruments}{covariates}, in {len(sample.answers):,} "
        f"questionnaires{people}{unrated}."
    )


def _resampling(settings: Settings, is_grouped: bool) -> list[str]:
    how = "balanced on the classes as far as whole respondents allow" if is_grouped else "stratified on the classes"
    repeated = f", repeated {settings.repeats} times" if settings.repeats > 1 else ""
    unless = ", unless stated above," if any(model.arguments for model in settings.models) else ""
    sentences = [
        f"We drew {counted(settings.partitions, 'random partition')} with {100 * settings.p:.4g}% of the rows for "
        f"training and the rest for testing, {how}, and shared by all models of the same rows.",
        f"Within each training set, models were tuned over caret's default grid{unless} by {settings.folds}-fold "
        f"cross-validation{repeated}, refitted, and then scored on the test set.",
        "Each final model was tuned in the same way on all rows.",
    ]
    if is_grouped:
        sentences.append("All rows of a respondent stayed on one side of every partition and fold.")
    if CLASSES in settings.families and settings.sampling != "none":
        sentences.append(
            f"For the class models, the training rows of every fit were balanced by {_SAMPLINGS[settings.sampling]}; "
            "held-out rows never were."
        )
    return sentences


def _gaps(study: "Study") -> list[str]:
    gaps = sum(int(sample.answers.isna().sum().sum()) for sample in study.samples)
    treatments = []
    if imputed := learners(study.models.values(), taking_gaps=False):
        treatments.append(f"imputed for {joined(imputed)} with the median of each fit's training rows")
    if passed := learners(study.models.values(), taking_gaps=True):
        treatments.append(f"passed to {joined(passed)} as missing")
    return [f"Missing answers ({gaps:,}) were {joined(treatments)}."] if gaps and treatments else []


def _comparison(study: "Study") -> list[str]:
    sentences = [
        f"Models of the {family.name} were ranked by {family.deciding}, and their {family.against_baseline} was "
        f"compared with that of a baseline that predicts {family.baseline}."
        for family in study.settings.families
    ]
    sentences += [family.note for family in study.settings.families]
    if len(study.instruments) > 1:
        only = "" if study.reference is None else f", each only with {study.reference}"
        sentences.append(f"Instruments were compared by their mean score over all learners of an outcome{only}.")
    if len(study.models) > len(study.settings.families):
        sentences.append("Learners were compared by their mean score over all instruments.")
    units = "rows" if study.group is None else "respondents"
    sentences.append(
        f"Differences in RMSE or accuracy between models of the same rows were tested by a paired t test, with a "
        f"variance pooled over the held-out {units} (after Bayle et al., 2020) and widened for the models' dependence "
        "on their training rows. Other differences were tested by the corrected resampled t test (Nadeau and Bengio, "
        f"2003), with a variance no less than that among the held-out {units}."
    )
    if study.group is not None:
        sentences.append(
            "Coefficients have jackknife standard errors over respondents, and the tests of association and of "
            "observed against predicted values were likewise computed over respondents."
        )
    return [
        *sentences,
        f"Tests were two-sided at {ALPHA}, and both p-values and intervals were adjusted by Bonferroni's method within "
        "each family of comparisons. ANOVA, Kruskal-Wallis and Friedman tests between models are reported for "
        "reference only, since scores from overlapping partitions are not independent.",
    ]


def _software(settings: Settings) -> str:
    names = (*_LIBRARIES, *(("scikit-learn", "imbalanced-learn") if settings.sampling.startswith("smote") else ()))
    return (
        f"The analysis used circumflex {circumflex.__version__}, which follows R's caret (Kuhn, 2008), on Python "
        f"{platform.python_version()} with {joined(f'{name} {version(name)}' for name in names)}. The partitions were "
        f"drawn with seed {settings.seed}, and the models of partition i with seed {settings.seed} + i."
    )
