"""Refuses strings that would pass for a factor, but are numbers, amounts, times or identifiers."""

import re
from typing import NamedTuple

import numpy as np
import pandas as pd

from circumflex.common.arrays import Bools
from circumflex.common.errors import InputError, listed
from circumflex.tables.columns import DATE_REMEDY, TIME_REMEDY, row_of

_FEW_LABELS = 10  # as many days or doses may well be meant as labels, if they repeat
_FEW_ROWS = 5  # too few to tell whether labels repeat
_LONGEST = 60  # characters in a number or a date; it also bounds the work of a pattern
_IF_LABELS = 'If the values are labels, convert them with astype("category").'

_PLAIN_NUMBER = r"[-+]?[0-9]*[.,]?[0-9]+([eE][-+]?[0-9]+)?"
_NO_ANSWER = (
    r"[-–—.?*_/\s]*|[#<(\[]?(n\W?[ad]|nan|null|missing|blank|unknown|refused|skipped|don.?t know"
    r"|no (answer|data|response)|not (applicable|available|answered|measured|recorded))[.>)\]]?"
)

_SIGN = r"[-+−<>≤≥~]?\s?"
_DIGITS = r"[.,]?[0-9]+([.,'’\s][0-9]+)*"
_CURRENCY = (
    r"([a-z]{0,3}[$£¥¢\u20a0-\u20c0]|kr\.?|zł|rs\.?|fr\.|rp"
    r"|eur|usd|gbp|chf|jpy|cny|rmb|inr|cad|aud|nzd|sek|nok|dkk|pln|czk|huf|brl|mxn|zar|krw|rub|hkd|sgd)"
)
_CODE_BEFORE_CENTS = r"[a-z]{3}(?=\s?[0-9.,]+[.,][0-9]{2}$)"
_ORDINAL = r"(st|nd|rd|th)$"
# A lone letter straight after a number more often makes a code, as in the school class 10B, unless it is a usual unit.
_UNIT = (
    rf"(?!{_ORDINAL})(\s?([%‰％'\"′″]|,-|{_CURRENCY}|[^\W\d]{{2,12}}\.?|(?-i:[ghklms])|°\w?)|\s[^\W\d])"
    r"[23]?(/\w{1,8})?"
)
_CLOCK = r"[0-9]+(:[0-9]{1,2}){1,3}([.,][0-9]+)?"
_TIME_UNIT = r"(d|days?|h|hrs?|hours?|m|mins?|minutes?|s|secs?|seconds?|ms|['\"′″])"


class _Disguise(NamedTuple):
    what: str
    pattern: str
    remedy: str


_DISGUISES = (
    _Disguise(
        "dates", r"[0-9]{1,4}[-/.] ?([0-9]{1,2}|[a-z]{3,9})[-/.] ?[0-9]{1,4}(,?[ T][-+0-9:.Z APMUTC]+)?", DATE_REMEDY
    ),
    _Disguise("dates", r"([0-9]{1,2} [a-z]{3,9}|[a-z]{3,9} [0-9]{1,2}),? [0-9]{4}(,? [0-9: APM]+)?", DATE_REMEDY),
    _Disguise("times", rf"-?([0-9]+ days?,? )?{_CLOCK}\s?([ap]\.?m\.?|z|[-+][0-9:]+|[a-z]{{1,4}})?", TIME_REMEDY),
    _Disguise("times", rf"(PT?)?([0-9]+(\.[0-9]+)?\s?{_TIME_UNIT}[,T]?\s?){{1,4}}([0-9]{{2}})?", TIME_REMEDY),
    _Disguise("numbers", r"[-+−]?[0-9]*\.[0-9]+(e[-+]?[0-9]+)?", "Convert it with pd.to_numeric."),
    _Disguise(
        "amounts",
        # Bare whole numbers are left out: as strings, they are codes.
        rf"(?![0-9]+$)\(?{_SIGN}(({_CURRENCY}|%|{_CODE_BEFORE_CENTS})\s?{_SIGN})?{_DIGITS}({_UNIT})?\)?",
        "Take away the units and separators, and convert it with pd.to_numeric.",
    ),
)


def refuse_words_among_numbers(series: pd.Series, name: str) -> None:
    """One stray word makes pandas read a whole numeric column as text, which would then pass for a factor."""
    _refuse_words(series, name, _answer_counts(series))


def _refuse_words(series: pd.Series, name: str, counts: pd.Series) -> None:
    is_number = _matching(counts, _PLAIN_NUMBER)
    fills_most_rows = counts[is_number].sum() > counts.sum() / 2
    fills_most_labels = is_number.sum() > max(_FEW_LABELS, len(counts) / 2)
    if not (fills_most_rows or fills_most_labels):
        return
    known = series.dropna().astype(str).str.strip()
    words = pd.to_numeric(known, errors="coerce").isna()
    if words.any():
        raise InputError(
            f"Column {name!r} holds mostly numbers, but also {listed(known[words][:1])}{row_of(known, words)}. "
            f"Correct that value or make it a missing value. {_IF_LABELS}"
        )


def refuse_disguised(series: pd.Series, name: str) -> None:
    """Measurements that were read as text would become a factor with a level for nearly every row."""
    counts = _answer_counts(series)
    _refuse_words(series, name, counts)
    if len(counts) <= _FEW_LABELS and not _seldom_repeat(counts, _FEW_ROWS):
        return
    matches = np.array([_matching(counts, disguise.pattern) for disguise in _DISGUISES])
    if matches.any(axis=0).mean() > 0.5:
        commonest = matches.sum(axis=1).argmax()
        what, _, remedy = _DISGUISES[commonest]
        example = counts.index[matches[commonest].argmax()]
        raise InputError(
            f"Column {name!r} holds {what} written as text, such as {listed([example])}. {remedy} {_IF_LABELS}"
        )


def refuse_identifier(series: pd.Series, name: str) -> None:
    """A label that only one row has says nothing of new rows, yet a tree would split on it first."""
    counts = _answer_counts(series)
    if _seldom_repeat(counts, _FEW_LABELS):
        raise InputError(
            f"Column {name!r} looks like an identifier: {(counts == 1).sum():,} of its {len(series):,} rows have a "
            f"label of their own, such as {listed([counts.idxmin()])}. Drop it, or pass its name to train() as "
            f"groups=. If it holds numbers, convert it with pd.to_numeric. {_IF_LABELS}"
        )


def _answer_counts(series: pd.Series) -> pd.Series:
    """The rows of each label, in order of appearance, but for labels such as "N/A" that stand for a gap."""
    counts = series.dropna().astype(object).value_counts(sort=False)
    counts.index = pd.Index([str(label).strip() for label in counts.index], dtype=object)
    return counts[~_matching(counts, _NO_ANSWER)]


def _matching(counts: pd.Series, pattern: str) -> Bools:
    # Not pandas' own matching, whose syntax depends on whether Arrow holds the strings.
    compiled = re.compile(pattern, re.IGNORECASE)
    return np.array([len(label) <= _LONGEST and bool(compiled.fullmatch(label)) for label in counts.index], dtype=bool)


def _seldom_repeat(counts: pd.Series, few: int) -> bool:
    """Whether most rows, and more than a few, have a label of their own."""
    return bool((counts == 1).sum() > max(few, counts.sum() / 2))
