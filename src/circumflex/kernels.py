"""Compiles numba kernels once per install, and says so when it happens."""

import sys
from collections.abc import Callable
from typing import Any, TypeVar, cast

import numba
from numba.core import event

Function = TypeVar("Function", bound=Callable[..., Any])


def _compiled(function: Function, **options: object) -> Function:
    # No fastmath: rounding decides tied splits. Division by zero gives inf or NaN, as in R.
    options |= {"nogil": True, "error_model": "numpy", "no_cfunc_wrapper": True}
    try:
        return cast(Function, numba.njit(cache=True, **options)(function))
    except RuntimeError:  # nowhere to cache
        return cast(Function, numba.njit(**options)(function))


def kernel(function: Function) -> Function:
    """Marks a kernel that Python calls."""
    return _compiled(function)


def inner_kernel(function: Function) -> Function:
    """Marks a kernel that only other kernels call. It has no Python wrapper, so it compiles faster."""
    options = {"error_model": "numpy", "no_cfunc_wrapper": True, "no_cpython_wrapper": True}
    return cast(Function, numba.extending.register_jitable(**options)(function))


class _CompileNotice(event.Listener):
    """numba sends this event only when it compiles, never when it reads its cache."""

    shown = False

    def on_start(self, compiling: event.Event) -> None:
        if not self.shown and compiling.data["dispatcher"].py_func.__module__.startswith("circumflex."):
            self.shown = True
            print("circumflex: compiling kernels. This happens once per install.", file=sys.stderr)

    def on_end(self, compiling: event.Event) -> None:
        pass


event.register("numba:compile", _CompileNotice())
