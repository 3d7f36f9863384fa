"""The cache of compiled kernels is used while it is right, and never once it is stale or damaged."""

import importlib
import sys

import numpy as np
import pytest

from circumflex.common import kernels

FILES = {
    "constants": "STEP = 1\nUNUSED = 1\n",
    "inner": """
from circumflex.common.kernels import inner_kernel
from sample.trees.oak.constants import STEP

@inner_kernel
def step(x):
    return x + STEP

def unused():
    return 1
""",
    "outer": """
from circumflex.common.kernels import kernel
from sample.trees.oak import inner

@kernel
def advance(counts):
    counts[0] = inner.step(counts[0])
    if counts[0] > 100:
        raise OverflowError
    return counts[0]
""",
}


class Sample:
    """A package of kernels, imported afresh for each run as if by a new process."""

    def __init__(self, root, capsys):
        self.root, self.folder, self.capsys = root, root / "sample" / "trees" / "oak", capsys
        self.folder.mkdir(parents=True)
        for name, text in FILES.items():
            (self.folder / f"{name}.py").write_text(text)

    def edit(self, name, old, new):
        (self.folder / f"{name}.py").write_text(FILES[name].replace(old, new))

    def advance(self, counts):
        kernels._announced.discard("oak")
        try:
            return importlib.import_module("sample.trees.oak.outer").advance(counts)
        finally:
            for name in [name for name in sys.modules if name.partition(".")[0] == "sample"]:
                del sys.modules[name]

    def run(self):
        """The kernel's result, and whether it was compiled."""
        return self.advance(np.zeros(1)), "compiling the oak kernels" in self.capsys.readouterr().err


@pytest.fixture
def sample(tmp_path, monkeypatch, capsys):
    monkeypatch.syspath_prepend(tmp_path)
    monkeypatch.setattr(sys, "dont_write_bytecode", True)
    monkeypatch.setattr("numba.config.CACHE_DIR", "")
    package = Sample(tmp_path, capsys)
    assert package.run() == (1, True)
    return package


@pytest.mark.parametrize(("name", "old", "new"), [("constants", "STEP = 1", "STEP = -1"), ("inner", "x +", "x -")])
def test_an_edit_to_another_file_compiles_again_if_the_kernel_reaches_it(sample, name, old, new):
    sample.edit("constants", "UNUSED = 1", "UNUSED = 2")
    sample.edit("inner", "return 1", "return 2")
    assert sample.run() == (1, False)
    sample.edit(name, old, new)
    assert sample.run() == (-1, True)


@pytest.mark.parametrize("suffix", ["nbi", "nbc"])
@pytest.mark.parametrize("damage", [lambda held: b"", lambda held: held[:-40], lambda held: bytes(len(held))])
def test_a_damaged_cache_is_mended(sample, suffix, damage):
    (path,) = sample.folder.glob(f"__pycache__/*.{suffix}")
    path.write_bytes(damage(path.read_bytes()))
    assert sample.run() == (1, True)
    assert sample.run() == (1, False)


def test_a_kernel_that_raises_is_not_run_twice(sample):
    counts = np.array([100.0])
    with pytest.raises(OverflowError):
        sample.advance(counts)
    assert counts[0] == 101
