"""Every example in the README, the manual, the vignettes and the docstrings runs."""

import doctest
import importlib
import inspect
import re
import subprocess
import typing
from pathlib import Path

import jupytext
import pytest

import circumflex as cx
from live_r import live_session
from places import ROOT

PACKAGE = Path(cx.__file__).parent
README = ROOT / "README.md"
MANUAL = sorted((ROOT / "docs").glob("*.md"))
VIGNETTES = sorted((ROOT / "vignettes").glob("*.py"))
WITH_EXAMPLES = [path for path in sorted(PACKAGE.rglob("*.py")) if ">>> " in path.read_text(encoding="utf-8")]


def blocks_of(page, language="python"):
    """A block fenced as `py` needs R, a download, a cluster or the reader's own file, and is not run."""
    return re.findall(rf"^```{language}\n(.*?)^```", page.read_text(encoding="utf-8"), re.DOTALL | re.MULTILINE)


def referenced():
    """The functions and classes that the site makes a page for."""
    names = re.findall(r"^ +~(\S+)\.(\w+)$", (ROOT / "docs" / "reference.md").read_text(encoding="utf-8"), re.MULTILINE)
    return [getattr(importlib.import_module(module), name) for module, name in names]


def run(cells, name):
    assert cells
    namespace = {"__name__": "__main__"}
    for cell in cells:
        exec(compile(cell, name, "exec"), namespace)


@pytest.fixture(autouse=True)
def empty_folder(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)


def test_the_readmes_port_prints_what_it_shows(capsys):
    run(blocks_of(README), README.name)
    assert capsys.readouterr().out.split() == blocks_of(README, "text")[0].split()


def test_the_readmes_r_script_prints_the_same():
    with live_session() as session:
        session.require(["randomForest"])
    printed = subprocess.run(["Rscript", "-"], input=blocks_of(README, "r")[0], capture_output=True, text=True).stdout
    assert printed.split() == blocks_of(README, "text")[0].split()


@pytest.mark.in_site
@pytest.mark.parametrize("page", [page for page in MANUAL if blocks_of(page)], ids=lambda page: page.name)
def test_a_pages_examples_run(page):
    run(blocks_of(page), page.name)


@pytest.mark.in_site
@pytest.mark.parametrize("vignette", VIGNETTES, ids=lambda path: path.name)
def test_a_vignette_runs(vignette):
    run([cell.source for cell in jupytext.read(vignette).cells if cell.cell_type == "code"], vignette.name)


@pytest.mark.parametrize("path", WITH_EXAMPLES, ids=lambda path: str(path.relative_to(PACKAGE)))
def test_a_modules_examples_give_what_they_show(path):
    name = ".".join(path.relative_to(PACKAGE.parent).with_suffix("").parts).removesuffix(".__init__")
    outcome = doctest.testmod(importlib.import_module(name), optionflags=doctest.NORMALIZE_WHITESPACE)
    assert not outcome.failed


@pytest.mark.parametrize("page", [README, *MANUAL], ids=lambda page: page.name)
def test_links_lead_somewhere(page):
    targets = re.findall(r"\]\((?!https?:)([^)#\s]+)", page.read_text(encoding="utf-8"))
    assert not [target for target in targets if not (page.parent / target).exists()]


def test_the_reference_has_every_public_name():
    public = [getattr(module, name) for module in (cx, cx.workload) for name in module.__all__]
    assert not {thing for thing in public if callable(thing)} - set(referenced())


def test_the_reference_has_every_result_that_a_public_function_returns():
    returned = [thing.__annotations__["return"] for thing in referenced() if inspect.isfunction(thing)]
    kinds = {kind for union in returned for kind in typing.get_args(union) or [union] if inspect.isclass(kind)}
    assert not {kind for kind in kinds if kind.__module__.startswith("circumflex.")} - set(referenced())


def test_every_documented_attribute_exists():
    documented = [
        (kind, name)
        for kind in filter(inspect.isclass, referenced())
        for section in re.findall(r"^Attributes\n-+\n(.*?)(?:\n\n|\Z)", inspect.getdoc(kind), re.DOTALL | re.MULTILINE)
        for names in re.findall(r"^\w[\w, ]*", section, re.MULTILINE)
        for name in re.findall(r"\w+", names)
    ]
    assert (cx.Fit, "times") in documented
    for kind, name in documented:
        fields = [field for base in kind.__mro__ for field in inspect.get_annotations(base)]
        assert name in fields or hasattr(kind, name), f"{kind.__name__} has no {name}."
