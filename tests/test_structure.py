"""Imports point one way, each thing knows its own facts, and start-up stays light."""

import ast
import re
import subprocess
import sys
from pathlib import Path

import pytest

import circumflex as cx
from circumflex.methods.base.registry import METHODS
from circumflex.resampling.schemes import SCHEMES

PACKAGE = Path(cx.__file__).parent
LAYERS = (
    *("common", "stream", "tables", "solvers", "trees", "metrics", "resampling", "preprocessing", "methods"),
    *("training", "saving", "diagnostics", "inference", "plots", "workload", "r", "study", "cli", "__main__"),
)
# A result's own methods reach down the list, by importing when they are called.
REACHING_METHODS = {"plot", "to_r", "save", "__call__"}


def imported_layers(node):
    if isinstance(node, ast.FunctionDef) and node.name in REACHING_METHODS:
        return
    if isinstance(node, ast.If) and ast.unparse(node.test) == "TYPE_CHECKING":  # never runs
        return
    if isinstance(node, ast.Import | ast.ImportFrom):
        prefix = f"{node.module}." if isinstance(node, ast.ImportFrom) else ""
        names = [f"{prefix}{alias.name}".split(".") for alias in node.names]
        yield from (name[1] for name in names if name[0] == "circumflex" and name[1:] not in ([], ["__version__"]))
    for child in ast.iter_child_nodes(node):
        yield from imported_layers(child)


def test_imports_point_only_up_the_layout():
    backwards = [
        f"{path.relative_to(PACKAGE)} imports {layer}"
        for path in PACKAGE.rglob("*.py")
        if path != PACKAGE / "__init__.py"
        for layer in imported_layers(ast.parse(path.read_text(encoding="utf-8")))
        if LAYERS.index(layer) > LAYERS.index(path.relative_to(PACKAGE).parts[0].removesuffix(".py"))
    ]
    assert not backwards


def branching_strings(tree):
    """Each string that a comparison, a `match` or the keys of a dict branch on, with the code around it."""
    for node in ast.walk(tree):
        if isinstance(node, ast.Compare | ast.MatchValue):
            parts = ast.walk(node)
        else:
            parts = node.keys if isinstance(node, ast.Dict) else []
        yield from ((part.value, ast.unparse(node)) for part in parts if isinstance(part, ast.Constant))


def name_tests(source, names):
    """The name "none" is also a choice of other settings, so it counts only beside a method or a scheme."""
    return [
        code
        for value, code in branching_strings(ast.parse(source))
        if value in names and (value != "none" or re.search(r"\.method\b|scheme\.name", code))
    ]


@pytest.mark.parametrize(("home", "names"), [("methods", {*METHODS}), ("resampling/schemes.py", {*SCHEMES})])
def test_a_name_is_tested_only_at_its_home(home, names):
    assert all(name_tests(f"fit.method in ({name!r},)", names) for name in names)
    found = {
        str(path.relative_to(PACKAGE)): tests
        for path in PACKAGE.rglob("*.py")
        if not path.is_relative_to(PACKAGE / home) and (tests := name_tests(path.read_text(encoding="utf-8"), names))
    }
    assert not found


@pytest.mark.parametrize(
    ("code", "unwanted"),
    [
        ("import circumflex.cli", {"numpy", "pandas", "numba"}),
        (
            "import circumflex as cx; d = cx.workload.simulate(60)\n"
            "for method in ('lm', 'rpart'): cx.train(d[['effort']], d['mwl'], method)",
            {"sklearn", "statsmodels", "pingouin", "matplotlib", "torch"},
        ),
        (
            "import circumflex as cx; [getattr(cx, name) for name in cx.__all__]",
            {"torch", "transformers", "rpy2", "dask"},
        ),
    ],
)
def test_nothing_slow_is_imported_before_it_is_needed(code, unwanted):
    modules = subprocess.check_output([sys.executable, "-c", f"{code}\nimport sys; print(*sys.modules)"], text=True)
    assert not unwanted & set(modules.split())


def test_type_checkers_see_every_public_name():
    stub = ast.parse((PACKAGE / "__init__.pyi").read_text(encoding="utf-8"))
    assert {node.names[0].name for node in stub.body if isinstance(node, ast.ImportFrom)} == set(cx.__all__)


@pytest.mark.parametrize(
    ("theirs", "ours"), [("trainControl", "TrainControl"), ("varImp", "var_imp"), ("RMSE", "post_")]
)
def test_a_caret_name_is_answered_with_ours(theirs, ours):
    with pytest.raises(AttributeError, match=f"nearest is {ours}"):
        getattr(cx, theirs)
