"""`circumflex compile`."""

import subprocess
import sys

from typer.testing import CliRunner

from circumflex.cli import app

# A kernel's name gains a digest when Python first calls it.
LIST_UNCALLED = r"""
import importlib, pathlib, re
import circumflex
from circumflex.cli import app

app(["compile", "--jobs", "1"], standalone_mode=False)
package = pathlib.Path(circumflex.__file__).parent
for path in package.rglob("*.py"):
    for name in re.findall(r"^@kernel\ndef (\w+)", path.read_text(encoding="utf-8"), re.MULTILINE):
        module = importlib.import_module(".".join(path.relative_to(package.parent).with_suffix("").parts))
        print(module.__name__, name, "uncalled" if getattr(module, name).__wrapped__.__qualname__ == name else "called")
"""


def test_it_reaches_every_kernel():
    done = subprocess.run([sys.executable, "-c", LIST_UNCALLED], capture_output=True, text=True, check=True)
    said, *kernels = done.stdout.splitlines()
    assert said == "Compiled: every method."
    assert "circumflex.trees.cart.growth grow_nodes called" in kernels
    assert not [kernel for kernel in kernels if kernel.endswith("uncalled")]


def test_it_takes_the_names_of_methods():
    done = CliRunner().invoke(app, ["compile", "lm", "rpart", "--jobs", "1"])
    assert (done.exit_code, done.output.splitlines()[-1]) == (0, "Compiled: lm, rpart.")


def test_it_refuses_a_wrong_name_or_number_of_workers():
    for arguments, message in ((["rprat"], "Did you mean 'rpart'?"), (["--jobs", "0"], "jobs=0 is not usable")):
        done = CliRunner().invoke(app, ["compile", *arguments])
        assert done.exit_code == 1
        assert message in " ".join(done.output.split())
