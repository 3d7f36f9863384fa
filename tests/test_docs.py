"""Every example in the README, the manual, the vignettes and the docstrings runs."""

import doctest
import importlib
import re
from pathlib import Path

import jupytext
import pytest

import circumflex as cx
from places import ROOT

PACKAGE = Path(cx.__file__).parent
PAGES = [ROOT / "README.md", *sorted((ROOT / "docs").glob("*.md"))]
WITH_EXAMPLES = [path for path in sorted(PACKAGE.rglob("*.py")) if ">>> " in path.read_text(encoding="utf-8")]


def examples_of(page):
    """A block fenced as `py` needs R, a download, a cluster or the reader's own file, and is not run."""
    return re.findall(r"^```python\n(.*?)^```", page.read_text(encoding="utf-8"), re.DOTALL | re.MULTILINE)


def run(cells, name):
    assert cells
    namespace = {"__name__": "__main__"}
    for cell in cells:
        exec(compile(cell, name, "exec"), namespace)


@pytest.fixture(autouse=True)
def empty_folder(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)


@pytest.mark.parametrize("page", [page for page in PAGES if examples_of(page)], ids=lambda page: page.name)
def test_a_pages_examples_run(page):
    run(examples_of(page), page.name)


@pytest.mark.parametrize("vignette", sorted((ROOT / "vignettes").glob("*.py")), ids=lambda path: path.name)
def test_a_vignette_runs(vignette):
    run([cell.source for cell in jupytext.read(vignette).cells if cell.cell_type == "code"], vignette.name)


@pytest.mark.parametrize("path", WITH_EXAMPLES, ids=lambda path: str(path.relative_to(PACKAGE)))
def test_a_modules_examples_give_what_they_show(path):
    name = ".".join(path.relative_to(PACKAGE.parent).with_suffix("").parts).removesuffix(".__init__")
    outcome = doctest.testmod(importlib.import_module(name), optionflags=doctest.NORMALIZE_WHITESPACE)
    assert not outcome.failed


@pytest.mark.parametrize("page", PAGES, ids=lambda page: page.name)
def test_links_lead_somewhere(page):
    targets = re.findall(r"\]\((?!https?:)([^)#\s]+)", page.read_text(encoding="utf-8"))
    assert not [target for target in targets if not (page.parent / target).exists()]


def test_the_reference_lists_every_public_name():
    reference = (ROOT / "docs" / "reference.md").read_text(encoding="utf-8")
    names = [*cx.__all__, *(f"workload.{name}" for name in cx.workload.__all__)]
    assert not [name for name in names if f"`{name}" not in reference]
