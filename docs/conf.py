"""The site's settings. From the repository's root, `sphinx-build -W -c docs . build/site` builds it.

The pages are plain Markdown, so that they also read well in the repository. The hooks below add what only a site needs.
"""

import inspect
import re
import typing
from pathlib import Path

import circumflex

project = "circumflex"
release = circumflex.__version__
extensions = ["myst_nb", "sphinx.ext.autodoc", "sphinx.ext.autosummary", "sphinx.ext.napoleon", "sphinx_copybutton"]

root_doc = "docs/index"
include_patterns = ["docs/*.md", "docs/reference/*.rst", "vignettes/*.py", "CHANGELOG.md", "CONTRIBUTING.md"]
exclude_patterns = [".*", "build"]
templates_path = [str(Path(__file__).parent / "site" / "templates")]  # autosummary would look from the root

smartquotes_action = "D"  # dashes only: a value in quotes must be fit to copy
myst_heading_anchors = 3
nb_custom_formats = {".py": ["jupytext.reads", {"fmt": "py:percent"}]}
nb_execution_mode = "cache"  # a page runs again when its own code changes, or once build/ is deleted
nb_execution_in_temp = True
nb_execution_show_tb = True  # an example that fails is a warning, which -W makes an error
nb_execution_timeout = 900  # a cell may have to compile
nb_merge_streams = True
nb_output_stderr = "remove"  # notices of compiling and downloading

default_role = "literal"  # docstrings mark code with single backticks
add_module_names = False
autodoc_member_order = "bysource"
autodoc_preserve_defaults = True
autodoc_inherit_docstrings = False
autodoc_typehints = "none"
napoleon_google_docstring = False
napoleon_custom_sections = [("Attributes", "params_style")]
napoleon_use_param = False

html_theme = "furo"  # it loads no fonts or scripts from elsewhere
html_title = f"circumflex {release}"
html_static_path = ["site/manual.css"]
html_css_files = ["manual.css"]
html_extra_path = ["site/index.html"]
html_copy_source = False
html_show_copyright = False
copybutton_exclude = ".linenos, .gp, .go"
copybutton_selector = "div:not(.output) > div.highlight pre"

# Members that only circumflex itself calls.
INTERNAL = {
    *("class_counts", "held_out_predictions", "resampled", "of", "leads", "findings", "ranked", "entries"),
    *("file_name", "reseed", "rounding", "depart", "integer", "words", "having", "equals_r", "r_options"),
    *("given_rows", "recorded"),
}


def add_navigation(app, name, source):
    """Each section of the index becomes a section of the sidebar, with the pages that start its table's rows."""
    if name != root_doc:
        return
    for section in source[0].split("\n## ")[1:]:
        pages = re.findall(r"^\| \[.+?\]\((.+?)\.(?:md|py)\)", section, re.MULTILINE)
        if pages:
            options = [":hidden:", f":caption: {section.splitlines()[0]}"]
            source[0] += "\n".join(["\n```{toctree}", *options, *pages, "```\n"])


def run_examples(app, name, source):
    """A page with blocks fenced as `python` becomes a notebook, so the site shows what they print and draw."""
    text, blocks = re.subn(r"^```python$", "```{code-cell} python", source[0], flags=re.MULTILINE)
    if blocks and name.startswith("docs/"):
        source[0] = "---\nfile_format: mystnb\nkernelspec: {name: python3, display_name: Python}\n---\n" + text


def skip_member(app, what, name, member, skip, options):
    """Leaves out what is internal, and what a class inherits from pandas or scikit-learn."""
    module = getattr(getattr(member, "fget", member), "__module__", None) or ""
    return True if name in INTERNAL or not module.startswith("circumflex") else None


def hide_constructor(app, what, name, documented, options, signature, returns):
    """Nobody builds a result by hand."""
    is_public = documented.__name__ in circumflex.__all__ if what == "class" else True
    return None if is_public and documented is not circumflex.Fit else ("", None)


def link_result(app, what, name, documented, options, lines):
    """Leads from a function to the page of the class that it returns."""
    if what not in ("function", "method"):
        return
    returned = inspect.get_annotations(documented).get("return")
    kinds = [kind for kind in typing.get_args(returned) or [returned] if inspect.isclass(kind)]
    links = [f":class:`~.{kind.__name__}`" for kind in kinds if kind.__module__.startswith("circumflex.")]
    if links:
        lines[1:1] = ["", f"Its result: {' or '.join(links)}."]


def setup(app):
    app.connect("source-read", add_navigation)
    app.connect("source-read", run_examples)
    app.connect("autodoc-skip-member", skip_member)
    app.connect("autodoc-process-signature", hide_constructor)
    app.connect("autodoc-process-docstring", link_result)
