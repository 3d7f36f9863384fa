"""Compiles numba kernels once per install, and says so when it happens."""

import multiprocessing
import sys
from collections.abc import Callable
from typing import Any, TypeVar, cast

import numba
from numba.core import event

Function = TypeVar("Function", bound=Callable[..., Any])

# No fastmath: rounding decides tied splits. Division by zero gives inf or NaN, as in R.
_OPTIONS: dict[str, Any] = {"error_model": "numpy", "no_cfunc_wrapper": True}


def _compiled(function: Function, **options: Any) -> Function:
    options |= {"nogil": True, **_OPTIONS}
    try:
        return cast(Function, numba.njit(cache=True, **options)(function))
    except RuntimeError:  # nowhere to cache
        return cast(Function, numba.njit(**options)(function))


def kernel(function: Function) -> Function:
    """Marks a kernel that Python calls."""
    return _compiled(function)


def bare_kernel(function: Function) -> Function:
    """Marks a kernel that Python calls and that allocates nothing. Without reference counts it runs twice as fast."""
    return _compiled(function, _nrt=False)


def inner_kernel(function: Function) -> Function:
    """Marks a kernel that only other kernels call. It has no Python wrapper, so it compiles faster."""
    return numba.extending.register_jitable(no_cpython_wrapper=True, **_OPTIONS)(function)


class _CompileNotice(event.Listener):
    """numba sends this event only when it compiles, never when it reads its cache."""

    def __init__(self) -> None:
        # A worker leaves the notice of the basic kernels to its parent.
        self._shown = {"basic"} if multiprocessing.current_process().name != "MainProcess" else set()

    def on_start(self, compiling: event.Event) -> None:
        package, *modules = str(compiling.data["dispatcher"].py_func.__module__).split(".")
        kind = "C5.0" if "c50" in modules else "CART" if "cart" in modules else "basic"
        if package == "circumflex" and kind not in self._shown:
            self._shown.add(kind)
            print(f"circumflex: compiling the {kind} kernels. This happens once per install.", file=sys.stderr)

    def on_end(self, compiling: event.Event) -> None:
        pass


event.register("numba:compile", _CompileNotice())
