"""A fit's formula as R code, over a table that holds only the predictors and the outcome."""

import re
from collections.abc import Mapping
from dataclasses import replace

from circumflex.common.errors import InputError
from circumflex.r.script.quoting import number, wrapped
from circumflex.tables.formulas.formula import Formula, parse_formula
from circumflex.tables.formulas.variables import FUNCTIONS, OPERATORS, Step, Variable

# What reads here but stops R: a power of 1 or of a power, and poly's `raw` or scale's settings without a name.
_NOT_R = re.compile(r"\^(1(?![\d.])|\d+\^)|poly\(.*,(TRUE|FALSE|[\d.]+,[\d.]+)\)|scale\(.*,(?![a-z]+=)")


def formula_code(formula: Formula, names: Mapping[str, str], outcome: str) -> str:
    """The shortest spelling that means the same there. `names` maps each predictor to its syntactic name in R."""
    spaced = re.sub(r"(?<=[\d.)])([-+*]|%in%)", r" \1 ", formula.template.partition("~")[2])
    right = replace(formula, template=spaced)
    variables = [variable_code(variable, names) for variable in formula.variables]
    terms = wrapped((":".join(variables[position] for position in term) for term in formula.terms), " + ")
    ending = "" if formula.intercept else " - 1"
    written = right.spelled(lambda name: names.get(name, "`no such column`"))
    spellings = [written, "." + ending, terms + ending]
    for spelling in spellings[1:] if _NOT_R.search(formula.template) else spellings:
        if _means(f"{outcome} ~ {spelling}", formula, names, outcome):
            return f"{outcome} ~ {spelling}"
    # Variables multiply in the order that they first appear, which a term that is taken out again can set.
    return f"{outcome} ~ {':'.join(variables)} - {':'.join(variables)} + {terms}{ending}"


def variable_code(variable: Variable, names: Mapping[str, str]) -> str:
    stack: list[str] = []
    for step in variable.steps:
        if step.operation == "column":
            stack.append(names[step.column])
        elif step.operation == "number":
            stack.append(number(step.numbers[0]))
        elif step.operation in OPERATORS.values():
            right, left = stack.pop(), stack.pop()
            stack.append(f"({left} {step.operation} {right})")
        else:
            operand = stack.pop()
            operand = operand[1:-1] if operand.startswith("(") else operand
            stack.append(f"{step.operation}({', '.join([operand, *_settings(step)])})")
    return stack.pop()


def _settings(step: Step) -> list[str]:
    def code(name: str, value: float) -> str:
        is_flag = name in ("center", "scale", "raw") and value in (0, 1)
        return ("TRUE" if value else "FALSE") if is_flag else number(value)

    settings = zip(FUNCTIONS[step.operation].items(), step.numbers, strict=True)
    return [f"{name} = {code(name, value)}" for (name, default), value in settings if value != default]


def _means(code: str, formula: Formula, names: Mapping[str, str], outcome: str) -> bool:
    try:
        parsed = parse_formula(code, [*names.values(), outcome])
    except InputError:
        return False
    same = {name: name for name in (*names.values(), outcome)}
    theirs = [variable_code(variable, same) for variable in parsed.variables]
    ours = [variable_code(variable, names) for variable in formula.variables]
    return (theirs, parsed.terms, parsed.intercept) == (ours, formula.terms, formula.intercept)
