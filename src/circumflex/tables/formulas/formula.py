"""R's model formulas (Wilkinson and Rogers, 1973), expanded into terms."""

import functools
import operator
import re
from collections.abc import Callable, Iterable, Sequence
from dataclasses import dataclass
from itertools import accumulate
from typing import TYPE_CHECKING, TypeAlias

from circumflex.common import limits
from circumflex.common.errors import InputError, listed
from circumflex.common.stored import stored
from circumflex.tables.formulas.variables import FUNCTIONS, Variable, parse_variable
from circumflex.tables.frames import require_columns

if TYPE_CHECKING:
    from formulaic.parser.types import ASTNode, Token

Node: TypeAlias = "ASTNode | Token"

_OPERATORS = "+ - * : / ^ or %in%"
_WORD = re.compile(
    r"`(?P<quoted>[^`]+)`"
    r"|(?P<number>(?:[0-9]+\.?[0-9]*|\.[0-9]+)(?:[eE][-+]?[0-9]+)?)L?(?![\w.])"
    r"|(?P<name>[\w.]+)(?P<opens>\s*(?:\(|=(?!=)))?"
    r"|(?P<symbol>%in%|[-+*/:^~(),<>=!])"
    r"|(?P<other>\S)"
)
_SETTINGS = {setting for settings in FUNCTIONS.values() for setting in settings}
_MOST_OPERATIONS = 2_000_000
Terms = dict[int, None]
"""Terms in order of appearance. Bit i of a term is set if it holds variable i."""


@stored("Formula")
@dataclass(frozen=True)
class Formula:
    """A parsed formula. A term lists positions in `variables`."""

    template: str  # the formula with v0, v1 and so on in place of `names`
    names: tuple[str, ...]
    response: Variable | None
    variables: tuple[Variable, ...]
    terms: tuple[tuple[int, ...], ...]
    intercept: bool

    @property
    def predictor_columns(self) -> list[str]:
        return list(dict.fromkeys(name for variable in self.variables for name in variable.columns))

    def spelled(self, name_of: Callable[[str], str]) -> str:
        """The formula as R code, made only of checked symbols and of `name_of` each column."""
        return _spelled(self.template.replace("~", " ~ "), self.names, name_of).strip()


def parse_formula(text: str, columns: Sequence[str], outside_dot: Iterable[str] = ()) -> Formula:
    """Expands a formula over a table's columns. `.` leaves out the outcome's columns and `outside_dot`."""
    template, names = _template(text)
    require_columns(names, columns)
    left, tilde, right = template.partition("~")
    if not tilde or not right or "~" in right:
        raise InputError(f"The formula {listed([text])} needs one ~ with predictors after it, as in 'y ~ a + b'.")
    expansion = _Expansion(names)
    response = expansion.variable(f"I({left})" if re.search(r"^\(|^v\d+\W", left) else left) if left else None
    excluded = {*outside_dot, *(response.columns if response else ())}
    expansion.dot = [name for name in columns if name not in excluded]
    terms = expansion.terms(_syntax_tree(right, text))
    if response in expansion.bits:
        terms.pop(expansion.bits[response], None)
    if not terms:
        raise InputError(f"The formula {listed([text])} has no predictors. Add some, as in 'y ~ .'.")
    return Formula(template, names, response, *_numbered(list(expansion.bits), terms), expansion.intercept)


def _template(text: str) -> tuple[str, tuple[str, ...]]:
    """Swaps each column name for a placeholder, so that no name can be taken for syntax."""
    if len(text) > limits.FORMULA_CHARACTERS:
        raise InputError(f"The formula is over the limit of {limits.FORMULA_CHARACTERS:,} characters. Use '.' in it.")
    names: dict[str, int] = {}
    pieces: list[str] = []
    for word in _WORD.finditer(text):
        piece = _piece(word, names)
        if pieces and re.fullmatch(r"[\w.)][\w.(]", pieces[-1][-1] + piece[0]):
            raise InputError(
                f"The formula lacks an operator before {listed([word[0]])}. Put a name with spaces in `backticks`."
            )
        pieces.append(piece)
    template = "".join(pieces).replace("**", "^")
    depths = list(accumulate(((character == "(") - (character == ")") for character in template), initial=0))
    if min(depths) < 0 or depths[-1] or "()" in template:
        raise InputError(f"The brackets in the formula {listed([text])} are empty or do not match. Correct them.")
    if max(depths) > limits.FORMULA_NESTING:
        raise InputError(f"The formula nests more than {limits.FORMULA_NESTING} brackets deep. Simplify it.")
    return template, tuple(names)


def _piece(word: re.Match[str], names: dict[str, int]) -> str:
    if word["other"]:
        raise InputError(
            f"A formula cannot hold {word[0]!r}. Join its terms with {_OPERATORS}. Put odd names in `backticks`."
        )
    if word["opens"]:
        if word["name"] not in (FUNCTIONS if word["opens"].endswith("(") else _SETTINGS):
            raise InputError(
                f"A formula cannot use {listed([word['name']])}. Its functions are {', '.join(FUNCTIONS)}. "
                "Compute anything else as a new column first."
            )
        return word["name"].replace(".", "_") + word["opens"].strip()
    if word["name"] in (".", "TRUE", "FALSE"):
        return word["name"]
    if name := word["quoted"] or word["name"]:
        return f"v{names.setdefault(name, len(names))}"
    return word["number"] or word["symbol"]


def _spelled(template: str, names: Sequence[str], name_of: Callable[[str], str] = str) -> str:
    template = template.replace("as_", "as.")
    return re.sub(r"v(\d+)", lambda placeholder: name_of(names[int(placeholder[1])]), template)


def _syntax_tree(right: str, text: str) -> Node:
    from circumflex.tables.formulas.syntax import syntax_tree  # formulaic is slow to import

    if (tree := syntax_tree(right)) is None:
        raise InputError(
            f"Cannot read the formula {listed([text])}. Join its terms with {_OPERATORS}, and put arithmetic in I()."
        )
    return tree


def _operands(node: Node) -> Sequence[Node]:
    return getattr(node, "args", ())


def _symbol(node: Node) -> str:
    """An operator's symbol, or a leaf's text."""
    return str(node.operator.symbol if hasattr(node, "operator") else node.token)


def _joined(terms: Terms) -> Terms:
    """The one term that holds all the variables of these."""
    return {functools.reduce(operator.or_, terms, 0): None}


def _numbered(variables: list[Variable], terms: Terms) -> tuple[tuple[Variable, ...], tuple[tuple[int, ...], ...]]:
    """Orders terms by degree, and keeps only the variables that they use."""
    members = [_set_bits(term) for term in sorted(terms, key=int.bit_count)]
    used = {old: new for new, old in enumerate(sorted({position for term in members for position in term}))}
    return tuple(variables[old] for old in used), tuple(tuple(used[old] for old in term) for term in members)


def _set_bits(term: int) -> list[int]:
    positions = []
    while term:
        positions.append((term & -term).bit_length() - 1)
        term &= term - 1
    return positions


class _Expansion:
    """Walks the syntax tree, and counts its work so that an explosive formula is refused quickly."""

    def __init__(self, names: Sequence[str]) -> None:
        self.names = names
        self.dot: list[str] = []
        self.bits: dict[Variable, int] = {}
        self.intercept = True
        self.operations = 0

    def variable(self, text: str) -> Variable:
        if re.fullmatch(r"v\d+", text):
            return Variable.of_column(self.names[int(text[1:])])
        variable = parse_variable(text, self.names, lambda call: _spelled(call, self.names))
        if not variable.columns:
            raise InputError(f"The term {listed([variable.name])} uses no column. Remove it from the formula.")
        return variable

    def terms(self, node: Node, removing: bool = False) -> Terms:
        # A long sum is a deep left spine, which recursion could not walk.
        spine = []
        while len(_operands(node)) == 2:
            spine.append(node)
            node = _operands(node)[0]
        terms = self._negated(node, removing) if _operands(node) else self._leaf(_symbol(node), removing)
        for parent in reversed(spine):
            terms = self._combined(terms, _symbol(parent), _operands(parent)[1], removing)
        return terms

    def _negated(self, node: Node, removing: bool) -> Terms:
        """A leading minus takes its terms away from nothing, so it can change only the intercept."""
        return self._combined({}, "-", _operands(node)[0], removing)

    def _leaf(self, text: str, removing: bool) -> Terms:
        if text in ("0", "1"):
            self.intercept = (text == "1") != removing
            return {}
        variables = [Variable.of_column(name) for name in self.dot] if text == "." else [self.variable(text)]
        self._spend(20 * len(variables), len(variables))
        return dict.fromkeys(self.bits.setdefault(variable, 1 << len(self.bits)) for variable in variables)

    def _combined(self, left: Terms, symbol: str, node: Node, removing: bool) -> Terms:
        if symbol == "^":
            return self._power(left, _symbol(node))
        right = self.terms(node, removing != (symbol == "-"))
        if symbol == ":":
            return self._crossed(left, right)
        if symbol == "in":
            return self._crossed(left, _joined(right))
        if symbol == "+":
            left |= right
        elif symbol == "-":
            for term in right:
                left.pop(term, None)
        elif left and symbol == "*":  # in R, no terms crossed with some are none
            left |= right | self._crossed(left, right)
        elif left and symbol == "/":
            left |= self._crossed(_joined(left), right)
        self._spend(len(right), len(left))
        return left

    def _power(self, base: Terms, exponent: str) -> Terms:
        if not re.fullmatch(r"[1-9][0-9]{0,5}", exponent):
            raise InputError("In a formula, ^ takes a whole number, as in (a + b)^2. For a power write I(a^2).")
        terms = base
        for _ in range(min(int(exponent), len(base)) - 1):
            terms = self._crossed(base, terms)
        return terms

    def _crossed(self, left: Terms, right: Terms) -> Terms:
        crossed: Terms = {}
        for term in left:
            crossed |= dict.fromkeys(term | other for other in right)
            self._spend(len(right), len(crossed))
        return crossed

    def _spend(self, operations: int, terms: int) -> None:
        self.operations += operations
        if terms > limits.DESIGN_COLUMNS or self.operations > _MOST_OPERATIONS:
            raise InputError(
                f"The formula expands past the limit of {limits.DESIGN_COLUMNS:,} terms. Use fewer interactions."
            )
