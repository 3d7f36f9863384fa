"""caret's dummyVars."""

from dataclasses import dataclass

import pandas as pd

from circumflex.common import display
from circumflex.common.arguments import named_arguments
from circumflex.common.errors import InputError, listed
from circumflex.tables.encoded import Column
from circumflex.tables.formulas.computing import Computed
from circumflex.tables.formulas.design import Design, Part, model_matrix
from circumflex.tables.formulas.formula import parse_formula
from circumflex.tables.frames import Table, as_frame
from circumflex.tables.schema import Schema


@dataclass(frozen=True, eq=False, repr=False)
class DummyVars(display.Printable):
    """A learned dummy coding."""

    schema: Schema
    design: Design
    full_rank: bool
    prefixes: dict[str, str]  # what stands before each level, for the factors that are renamed

    def predict(self, newdata: Table) -> pd.DataFrame:
        """The numeric columns, on the new data's index. A missing value stays missing."""
        x = self.schema.encode(newdata)
        terms = [self._renamed(term) for term in self.design.parts(x, every_level=not self.full_rank)]
        return model_matrix(terms, len(x)).to_frame().set_axis(as_frame(newdata).index)

    def _renamed(self, term: list[Part]) -> list[Part]:
        (values, column), every_level = term[0]
        if len(term) > 1 or column.name not in self.prefixes:
            return term
        return [(Computed(values, Column(self.prefixes[column.name], column.kind, column.levels)), every_level)]

    def _parts(self) -> list[display.Part]:
        factors = [column.name for column in self.schema.columns if column.kind != "numeric"]
        lines = [
            f"{len(self.schema.columns)} variables, {len(factors)} of them factors: {listed(factors)}",
            "A full rank encoding is used" if self.full_rank else "A less than full rank encoding is used",
        ]
        return [display.Heading("Dummy Variable Object"), lines]


@named_arguments
def dummy_vars(
    formula: str, data: Table, sep: str = ".", levels_only: bool = False, full_rank: bool = False
) -> DummyVars:
    """Learns a 0/1 column for each level of each factor, as caret's `dummyVars` does.

    Parameters
    ----------
    formula : str
        Such as "~ ." or "y ~ .". The outcome is left out.
    data : table
    sep : str
        Stands between a categorical column's name and its level. As in caret, plain text gets none.
    levels_only : bool
        Names each column by its level alone.
    full_rank : bool
        Drops each factor's first level.

    Examples
    --------
    >>> homes = pd.DataFrame({"home": pd.Categorical(["own", "rent"]), "age": [50, 30]})
    >>> dummy_vars("~ .", homes).predict(homes)
       home.own  home.rent   age
    0       1.0        0.0  50.0
    1       0.0        1.0  30.0
    """
    frame = as_frame(data)
    if not isinstance(formula, str):
        raise InputError("dummy_vars() takes a formula first, as in dummy_vars('~ .', data).")
    parsed = parse_formula(formula, list(frame.columns))
    schema, x = Schema.learn(frame[parsed.predictor_columns], for_model=False)
    prefixes = {
        column.name: "" if levels_only else column.name + sep
        for column in schema.columns
        if column.kind == "factor" and (levels_only or isinstance(frame[column.name].dtype, pd.CategoricalDtype))
    }
    return DummyVars(schema, Design.learn(parsed, x), full_rank, prefixes)
