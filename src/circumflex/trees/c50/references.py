"""Lets kernels hand each other a named tuple of arrays by its address.

numba passes a tuple by copying seven words or more for each array in it. For the tuples in `layout.py`
that copying cost more than the work of most calls, and much of the time to compile them.
"""

from typing import Any

from numba import types
from numba.core import cgutils
from numba.core.typing.templates import AttributeTemplate
from numba.extending import infer_getattr, intrinsic, lower_getattr_generic, models, register_model


class _Reference(types.Type):
    def __init__(self, target: Any) -> None:
        self.target = target
        super().__init__(f"Reference({target})")

    def field_type(self, name: str) -> Any:
        field = self.target[self.target.fields.index(name)]
        return _Reference(field) if isinstance(field, types.BaseNamedTuple) else field


@register_model(_Reference)
class _Address(models.PrimitiveModel):
    def __init__(self, manager: Any, reference: _Reference) -> None:
        super().__init__(manager, reference, manager.lookup(reference.target).get_value_type().as_pointer())


@infer_getattr
class _Fields(AttributeTemplate):
    key = _Reference

    def generic_resolve(self, reference: _Reference, name: str) -> Any:  # type: ignore[override]
        return reference.field_type(name)


@lower_getattr_generic(_Reference)
def _read_field(context: Any, builder: Any, reference: _Reference, address: Any, name: str) -> Any:
    field = cgutils.gep_inbounds(builder, address, 0, reference.target.fields.index(name))
    return field if isinstance(reference.field_type(name), _Reference) else builder.load(field)


@intrinsic
def _by_reference(_: Any, arrays: Any) -> Any:
    def generate(context: Any, builder: Any, signature: Any, arguments: Any) -> Any:
        return cgutils.alloca_once_value(builder, arguments[0])

    return _Reference(arrays)(arrays), generate


by_reference: Any = _by_reference
"""Reads like the tuple itself, until the bare kernel that made it returns."""
