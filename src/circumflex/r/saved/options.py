"""The further arguments of a recorded `train`, as a method's options.

R's functions swallow any argument that they do not know, so scripts are full of idle ones. One that we lack is left
out, and named. If R did use it, the scores show that.
"""

from collections.abc import Iterator
from typing import NamedTuple

from circumflex.methods.base.counterpart import RCall
from circumflex.methods.base.method import Method
from circumflex.methods.base.parameters import Parameter, Setting
from circumflex.methods.base.registry import HARMLESS
from circumflex.r.saved.language import code_of, function_of, snake_case, value_of
from circumflex.r.saved.record import Record
from circumflex.tables.encoded import Dataset
from circumflex.tables.readers.r_objects import NULL

_CONTROL = "control"  # the argument in which R's functions take a list of further ones


class Argument(NamedTuple):
    name: str
    value: Setting
    in_control: bool


def recorded_arguments(record: Record) -> Iterator[Argument]:
    for name, part in record.parts["dots"].items():
        if name == _CONTROL:
            yield from (Argument(key, value_of(item), True) for key, item in part.items() if item is not NULL)
        elif part.kind == "function":  # as in family = binomial
            typed = record.argument(name)
            yield Argument(name, code_of(typed) if function_of(typed) == "::" else typed.text, False)
        elif part is not NULL and snake_case(name) not in HARMLESS:
            yield Argument(name, value_of(part), False)


def options_of(method: type[Method], arguments: list[Argument]) -> dict[str, Setting]:
    found = ((_option(method, argument), argument.value) for argument in arguments)
    return {option.name: _suited(option, value) for option, value in found if option}


def is_heeded(argument: Argument, method: Method, data: Dataset) -> bool:
    """Whether it is an option of ours, and spelled and placed as R's function needs it: `nTree` is not `ntree`."""
    if _option(type(method), argument) is None:
        return False
    places = []
    for name, value in method.r_options(data).items():
        if name == _CONTROL and isinstance(value, RCall):
            places += [(key, True) for key in value.arguments]
        else:
            places.append((name, False))
    meant = [(name, inside) for name, inside in places if _folded(name).startswith(_folded(argument.name))]
    return not meant or any(name.startswith(argument.name) and inside == argument.in_control for name, inside in meant)


def _option(method: type[Method], argument: Argument) -> Parameter | None:
    """As in R, the start of a name will do if it fits only one."""
    name = _folded(argument.name)
    same = [option for option in method.fixed_options if _folded(option.name) == name]
    begun = [option for option in method.fixed_options if name and _folded(option.name).startswith(name)]
    is_clear = len({_folded(option.name) for option in begun}) == 1 and not argument.in_control
    return same[0] if same else begun[0] if is_clear else None


def _suited(option: Parameter, value: Setting) -> Setting:
    """R takes 1 and 0 for TRUE and FALSE."""
    return bool(value) if isinstance(value, int | float) and not option.accepts(value) and value in (0, 1) else value


def _folded(name: str) -> str:
    return name.replace("_", "").replace(".", "").lower()
