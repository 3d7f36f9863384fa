"""Saves and loads a fit."""

from collections.abc import Sequence
from os import PathLike
from pathlib import Path
from typing import TYPE_CHECKING, cast

import numpy as np

import circumflex
from circumflex.common.errors import InputError, SetupError, UntrustedError
from circumflex.methods.base.registry import METHODS, find_method
from circumflex.saving.archive import read_archive, write_archive
from circumflex.saving.codec import Decoder, Encoder
from circumflex.training.fit import Fit

if TYPE_CHECKING:
    from circumflex.diagnostics.elimination.result import Elimination


def save(result: object, path: str | PathLike[str], made_by: str = "train") -> None:
    """`result` is a fit, or holds one as `.final`. `made_by` is the public function that returns it."""
    fit = _fit_in(result)
    header = {"made_by": made_by, "method": fit.method if fit.record.is_built_in else None}
    encoder = Encoder()
    try:
        write_archive(_as_path(path), header | {"fit": encoder.encode(result)}, encoder.parts)
    except InputError as error:
        raise InputError(f"Cannot save the fit: {str(error).rstrip('.')}.") from error


def load(path: str | PathLike[str], trusted: Sequence[str] = ()) -> "Fit | Elimination":
    """Reads what `.save(path)` of a fit or of `rfe` wrote, without running code from the file. R's `readRDS`.

    Parameters
    ----------
    path : str or path
    trusted : list of str
        Full names of your own classes or functions, if a saved estimator or model uses any.

    Examples
    --------
    >>> import pathlib, tempfile
    >>> import circumflex as cx
    >>> fit = cx.train("mwl ~ effort", cx.workload.simulate(), method="lm", seed=1)
    >>> with tempfile.TemporaryDirectory() as folder:
    ...     fit.save(path := pathlib.Path(folder, "effort.fit"))
    ...     cx.load(path).results.equals(fit.results)
    True
    """
    problem = f"Cannot load {str(path := _as_path(path))!r}"
    try:
        manifest, parts = read_archive(path)
        # Importing a module declares the classes that it stores. A user's method may build on any of ours.
        getattr(circumflex, manifest.get("made_by", "train"))
        for name in METHODS if manifest["method"] is None else [manifest["method"]]:
            find_method(name)
        return _tried(Decoder(parts, list(trusted), manifest["format_version"]).decode(manifest["fit"]))
    except SetupError:
        raise
    except UntrustedError as error:
        raise UntrustedError(f"{problem}: {error}.", error.names) from None
    except InputError as error:
        raise InputError(f"{problem}: {str(error).rstrip('.')}.") from error
    except (FileNotFoundError, IsADirectoryError, PermissionError) as error:
        raise InputError(f"{problem}: {error.strerror}. Check the path.") from error
    except Exception as error:  # a damaged file can break any step of the reading
        raise InputError(
            f"{problem}: it is cut short, damaged or not a saved fit. Restore a copy, or train again."
        ) from error


def _fit_in(result: object) -> Fit:
    if not isinstance(fit := getattr(result, "final", result), Fit):
        raise InputError("it holds no fit")
    return fit


def _tried(result: object) -> "Fit | Elimination":
    """Uses the fit once, so that parts which do not belong together fail here and not later."""
    fit = _fit_in(result)
    repr(result)
    first = fit.data.x.take(np.arange(1))
    fit.data.y.holding(fit.pipeline.predict(first, len(fit.levels), probabilities=False).values).to_series()
    return cast("Fit | Elimination", result)


def _as_path(path: str | PathLike[str]) -> Path:
    if not isinstance(path, str | PathLike):
        raise InputError(f"path must be the name of a file, not {type(path).__name__}.")
    return Path(path).expanduser()
