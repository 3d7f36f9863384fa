"""R in a process of its own, so that nothing loaded here can break it, and its crash is not ours."""

import contextlib
import importlib.util
import os
import pickle
import shutil
import subprocess
import sys
import tempfile
from collections.abc import Iterator, Mapping, Sequence
from dataclasses import dataclass
from pathlib import Path
from typing import IO, Any

import numpy as np

from circumflex.common.arrays import Floats
from circumflex.common.errors import SetupError
from circumflex.r.script.quoting import vector

_HERE = Path(__file__).parent
_GET_RPY2 = "rpy2 (pip install 'circumflex[r]')"
_GET_R = (
    "R with caret, with its Rscript on PATH (micromamba install -c conda-forge r-caret r-e1071 r-c50, or "
    "apt install r-cran-caret r-cran-e1071)"
)
# Without quotes, which a command line on Windows can lose.
_PROBE = "writeLines(c(character(1), R.home(), paste(.libPaths(), collapse = .Platform$path.sep)))"


@dataclass(frozen=True)
class Session:
    """A running R, with the functions of rerun.R."""

    process: "subprocess.Popen[bytes]"
    log: IO[bytes]

    def ask(self, code: str, doubles: Mapping[str, Floats] | None = None) -> Any:
        """Runs code, once each array is a vector in R with the very same bits, column after column."""
        assert self.process.stdin
        assert self.process.stdout
        packed = {name: np.asarray(values, float).tobytes("F") for name, values in (doubles or {}).items()}
        try:
            pickle.dump((code, packed), self.process.stdin)
            self.process.stdin.flush()
            return pickle.load(self.process.stdout)
        except (EOFError, OSError, pickle.UnpicklingError):
            self.log.seek(0)
            last_line = self.log.read().decode(errors="replace").strip().rpartition("\n")[2]
            raise SetupError(
                f"R stopped under rpy2: {last_line[-300:]!r}. Check both with `python -m rpy2.situation`."
            ) from None

    def require(self, packages: Sequence[str]) -> None:
        if absent := self.ask(f"absent_packages({vector(packages)})"):
            conda = " ".join(f"r-{name.lower()}" for name in absent)
            raise SetupError(
                f"R lacks {', '.join(absent)}. In R, run install.packages({vector(absent)}); or with conda-forge's R, "
                f"micromamba install -c conda-forge {conda}."
            )


@contextlib.contextmanager
def r_session() -> Iterator[Session]:
    """Starts the R whose Rscript is on PATH."""
    rscript = shutil.which("Rscript")
    wanted = [_GET_R] * (rscript is None) + [_GET_RPY2] * (importlib.util.find_spec("rpy2") is None)
    if wanted or rscript is None:
        raise SetupError(f"Checking against R needs {' and '.join(wanted)}. Install that, and try again.")
    command, pipe = [sys.executable, "-P", str(_HERE / "worker.py")], subprocess.PIPE
    with (
        tempfile.TemporaryDirectory() as scratch,
        tempfile.TemporaryFile() as log,
        subprocess.Popen(command, stdin=pipe, stdout=pipe, stderr=log, env=_environment(rscript, scratch)) as process,
    ):
        try:
            session = Session(process, log)
            session.ask((_HERE / "rerun.R").read_text("ascii") + "\nNULL")
            yield session
        finally:
            process.kill()
            process.communicate()


def _environment(rscript: str, scratch: str) -> dict[str, str]:
    """What rpy2 needs to load this R with its packages, whatever R it was installed beside."""
    environment = {name: value for name, value in os.environ.items() if name != "R_HOME"}
    probe = subprocess.run([rscript, "-e", _PROBE], capture_output=True, env=environment, check=False)
    if probe.returncode or len(lines := probe.stdout.splitlines()) < 2:
        cause = probe.stderr.decode(errors="replace").strip()[-300:]
        raise SetupError(f"{rscript} does not run: {cause} Install {_GET_R}.")
    home, libraries = map(os.fsdecode, lines[-2:])  # on Windows, R writes UTF-8 whatever the code page
    for name, folder in (("PATH", "bin"), ("LD_LIBRARY_PATH", "lib")):
        environment[name] = os.pathsep.join(filter(None, [str(Path(home, folder)), environment.get(name)]))
    # rpy2's compiled mode is tied to the R that it was built for.
    mode = "ABI" if importlib.util.find_spec("_rinterface_cffi_abi") else "API"
    return environment | {"R_HOME": home, "R_LIBS": libraries, "RPY2_CFFI_MODE": mode, "TMPDIR": scratch}
