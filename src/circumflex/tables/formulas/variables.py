"""The variables of a formula, such as `log(x + 1)`: parsed into steps from a fixed list, never run as code."""

import ast
import math
from collections.abc import Callable, Sequence
from dataclasses import dataclass

from circumflex.common.errors import InputError, listed
from circumflex.common.stored import stored

OPERATORS: dict[type, str] = {
    ast.Add: "+",
    ast.Sub: "-",
    ast.Mult: "*",
    ast.Div: "/",
    ast.Pow: "^",
    ast.Lt: "<",
    ast.LtE: "<=",
    ast.Gt: ">",
    ast.GtE: ">=",
    ast.Eq: "==",
    ast.NotEq: "!=",
}
AS_NUMBERS = ("as.numeric", "as.double", "as.integer")
# Each function, with the settings that may follow its first argument and their defaults. TRUE is 1 and FALSE is 0.
FUNCTIONS: dict[str, dict[str, float]] = {
    **{name: {} for name in ("I", "log2", "log10", "log1p", "exp", "sqrt", "abs", "factor", "as.factor", *AS_NUMBERS)},
    "log": {"base": math.e},
    "scale": {"center": 1, "scale": 1},
    "poly": {"degree": 1, "raw": 0},
}


@stored("Step")
@dataclass(frozen=True)
class Step:
    """Pushes a column or a number, or applies an operator or function to the top of the stack."""

    operation: str
    column: str = ""
    numbers: tuple[float, ...] = ()


@stored("Variable")
@dataclass(frozen=True)
class Variable:
    name: str
    steps: tuple[Step, ...]

    @classmethod
    def of_column(cls, name: str) -> "Variable":
        return cls(name, (Step("column", name),))

    @property
    def columns(self) -> list[str]:
        return [step.column for step in self.steps if step.operation == "column"]


def parse_variable(call: str, names: Sequence[str], spell: Callable[[str], str]) -> Variable:
    """Reads a call in which `v0`, `v1` and so on stand for `names`. `spell` puts those names back."""
    try:
        tree = ast.parse(call.replace("^", "**"), mode="eval").body
        steps, pending = [], [tree]
        while pending:
            step, operands = _step(pending.pop(), names)
            steps.append(step)
            pending += operands
    except (SyntaxError, ValueError, OverflowError, RecursionError, MemoryError) as error:
        reason = error if isinstance(error, InputError) else "Check its brackets, commas and operators."
        raise InputError(f"Cannot read {listed([spell(call)])} in the formula. {reason}") from None
    return Variable(spell(_spaced(call)), tuple(reversed(steps)))


def _spaced(call: str) -> str:
    """R's own spacing, so that coefficients get R's names."""
    spaced = []
    for before, character, after in zip(f"({call}", call, f"{call[1:]})", strict=False):
        is_sign = character in "+-" and (before in "(,+-*/^<>=" or before in "eE")
        opens = character in "+-*<>=!" and not is_sign and before not in "<>=!"
        closes = character in "+-*<>=," and not is_sign and after != "="
        spaced.append(" " * opens + character + " " * closes)
    return "".join(spaced)


def _step(node: ast.expr, names: Sequence[str]) -> tuple[Step, list[ast.expr]]:
    match node:
        case ast.Name(id=placeholder) if placeholder[1:].isdigit():
            return Step("column", names[int(placeholder[1:])]), []
        case ast.Constant() | ast.Name():
            return Step("number", numbers=(_number(node),)), []
        case ast.UnaryOp(op=ast.USub() | ast.UAdd() as sign, operand=operand):
            return Step("*"), [ast.Constant(-1 if isinstance(sign, ast.USub) else 1), operand]
        case ast.BinOp(left, op, right) | ast.Compare(left, [op], [right]) if type(op) in OPERATORS:
            return Step(OPERATORS[type(op)]), [left, right]
        case ast.Call(func=ast.Name(id=function), args=[operand, *settings], keywords=keywords):
            function = function.replace("_", ".")
            given = _settings(function, settings, keywords)
            if function == "scale":
                operand, given = _without_literal_ones(operand, given)
            numbers = (_number(given[name]) if name in given else float(d) for name, d in FUNCTIONS[function].items())
            return Step(function, numbers=tuple(numbers)), [operand]
    raise InputError(f"A term may hold columns, numbers, arithmetic and the functions {', '.join(FUNCTIONS)}.")


def _settings(function: str, values: list[ast.expr], keywords: list[ast.keyword]) -> dict[str, ast.expr]:
    defaults = FUNCTIONS[function]
    given = dict(zip(defaults, values, strict=False)) | {str(keyword.arg): keyword.value for keyword in keywords}
    if len(given) < len(values) + len(keywords) or not given.keys() <= defaults.keys():
        raise InputError(f"Write {function}({', '.join(['x', *defaults])}).")
    return given


def _without_literal_ones(operand: ast.expr, given: dict[str, ast.expr]) -> tuple[ast.expr, dict[str, ast.expr]]:
    """A `scale` step takes 1 for TRUE and 0 for FALSE, so those numbers themselves are said in other ways."""
    numbers = {name: _number(node) for name, node in given.items() if not isinstance(node, ast.Name)}
    if numbers.get("scale") == 0:
        raise InputError("It divides by 0. To leave the spread as it is, write scale = FALSE.")
    if numbers.get("center") == 1:
        operand = ast.BinOp(operand, ast.Sub(), ast.Constant(1))
    return operand, given | {name: ast.Name("FALSE") for name, number in numbers.items() if number == 1}


def _number(node: ast.expr) -> float:
    match node:
        case ast.Name(id="TRUE" | "FALSE" as truth):
            return float(truth == "TRUE")
        case ast.Constant(value=int() | float() as value):
            return float(value)
        case ast.UnaryOp(op=ast.USub() | ast.UAdd() as sign, operand=ast.Constant() as size):
            return -_number(size) if isinstance(sign, ast.USub) else _number(size)
    raise InputError("A function's settings must be plain numbers, TRUE or FALSE.")
