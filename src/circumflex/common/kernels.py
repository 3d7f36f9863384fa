"""Compiles numba kernels once per install, and says so when it happens."""

import functools
import hashlib
import inspect
import multiprocessing
import sys
import traceback
from collections.abc import Callable, Iterator
from types import CodeType, ModuleType
from typing import Any, ParamSpec, TypeVar, cast

import numba
import numpy as np
from numba import types
from numba.extending import intrinsic, overload

Arguments = ParamSpec("Arguments")
Result = TypeVar("Result")
Arrays = TypeVar("Arrays")

# No fastmath: rounding decides tied splits. Division by zero gives inf or NaN, as in R.
_OPTIONS: Any = {"error_model": "numpy", "no_cfunc_wrapper": True}
# A call copies seven words or more for each array that it passes, which can cost more than its work.
_INNER_OPTIONS = _OPTIONS | {"forceinline": True}

# A worker leaves the notice of the basic kernels to its parent.
_announced = set() if multiprocessing.current_process().name == "MainProcess" else {"basic"}


def inner_kernel(function: Callable[Arguments, Result]) -> Callable[Arguments, Result]:
    """Marks a function that kernels call. It has no compiled form for Python, so it compiles faster."""
    _offer_to_kernels(function, function)
    return function


def kernel(function: Callable[Arguments, Result]) -> Callable[Arguments, Result]:
    """Marks a kernel that Python calls. Other kernels may call it too."""

    @functools.cache
    def compiled() -> Any:
        # numba's cache notices an edit to the kernel's own file only. Its files go by this name, which notices all.
        digest = hashlib.sha256(repr([*_reached(function.__code__, function.__globals__, set())]).encode())
        function.__qualname__ = f"{function.__name__}_{digest.hexdigest()[:12]}"
        return _dispatcher(function)

    @functools.wraps(function)
    def run(*arguments: Arguments.args, **keywords: Arguments.kwargs) -> Any:
        dispatcher = compiled()
        try:
            return dispatcher(*arguments, **keywords)
        except Exception as error:
            if not _arose_in_loading(error):
                raise
        _dispatcher(function).recompile()  # the cache is damaged, and this empties it
        return dispatcher(*arguments, **keywords)

    _offer_to_kernels(run, function)
    return run


def borrowed(arrays: Arrays) -> Arrays:
    """Views of an array, or of nested tuples of arrays, that numba keeps no count of references to.

    Counting can take half the time of a kernel that passes arrays to many small functions. A view does not keep its
    array alive, so borrow only the arguments that Python passed, and return none of them.
    """
    return arrays


@overload(borrowed, jit_options=_INNER_OPTIONS, strict=False)
def _borrowed(arrays: Any) -> Callable[[Any], object]:
    return lambda arrays: _views(arrays)  # type: ignore[call-arg]


@intrinsic
def _views(_: Any, arrays: Any) -> Any:
    """Walks the tuples here. A function for each of them would be slow to compile."""

    def viewed(context: Any, builder: Any, kind: Any, value: Any) -> Any:
        if not isinstance(kind, types.BaseTuple):
            is_viewed = isinstance(kind, types.Array) and kind.layout == "C"
            return context.compile_internal(builder, _view if is_viewed else _same, kind(kind), [value])
        for place, part in enumerate(cast(Any, kind)):
            view = viewed(context, builder, part, builder.extract_value(value, place))
            value = builder.insert_value(value, view, place)
        return value

    return arrays(arrays), lambda context, builder, signature, values: viewed(context, builder, arrays, values[0])


def _view(array: Any) -> Any:
    return numba.carray(_pointer(array.ctypes.data), array.shape, array.dtype)  # type: ignore[attr-defined, call-arg]


def _same(value: object) -> object:
    return value


@intrinsic
def _pointer(_: Any, address: Any) -> Any:
    def generate(context: Any, builder: Any, signature: Any, arguments: Any) -> Any:
        return builder.inttoptr(arguments[0], context.get_value_type(types.voidptr))

    return types.voidptr(types.uintp), generate


def _dispatcher(function: Callable[..., object]) -> Any:
    try:
        return numba.njit(cache=True, nogil=True, **_OPTIONS)(function)
    except RuntimeError:  # nowhere to cache
        return numba.njit(nogil=True, **_OPTIONS)(function)


def _arose_in_loading(error: Exception) -> bool:
    """An error that a running kernel raises does not pass through numba's Python code."""
    modules = (frame.f_globals.get("__name__", "") for frame, _ in traceback.walk_tb(error.__traceback__))
    return any(name.startswith("numba.") for name in modules) and not isinstance(error, numba.errors.NumbaError)


def _offer_to_kernels(name: Callable[..., object], function: Callable[..., object]) -> None:
    def implementation(*arguments: object, **keywords: object) -> Callable[..., object]:
        _announce(function.__module__)  # numba asks only when it compiles, never when it reads its cache
        return function

    overload(name, jit_options=_INNER_OPTIONS, strict=False)(implementation)


def _announce(module: str) -> None:
    """A family of kernels has a folder of its own within a layer, such as trees/cart."""
    family = "".join(module.split(".")[2:-1][:1]) or "basic"
    if family not in _announced:
        _announced.add(family)
        print(f"circumflex: compiling the {family} kernels. This happens once per install.", file=sys.stderr)


def _reached(code: CodeType, scope: dict[str, Any], seen: set[CodeType]) -> Iterator[object]:
    """The code and the constants that are compiled into a function, through all that it calls."""
    if code in seen:
        return
    seen.add(code)
    yield code.co_code, code.co_names
    for constant in code.co_consts:
        yield from _reached(constant, scope, seen) if isinstance(constant, CodeType) else [constant]
    package = scope["__name__"].partition(".")[0]
    named = [scope.get(name) for name in code.co_names]
    modules = [vars(value) for value in named if isinstance(value, ModuleType) and value.__name__.startswith(package)]
    for value in named + [module.get(name) for module in modules for name in code.co_names]:
        if inspect.isfunction(value := inspect.unwrap(value)) and value.__module__.startswith(package):  # type: ignore[arg-type]
            yield value.__defaults__
            yield from _reached(value.__code__, value.__globals__, seen)
        elif isinstance(value, np.ndarray):
            yield value.dtype, value.tolist()
        elif isinstance(value, int | float | str | tuple | np.generic | np.dtype):
            yield value
        elif isinstance(value, type):
            yield value.__name__, getattr(value, "_fields", ())
