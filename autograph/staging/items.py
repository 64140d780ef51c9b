"""Subscripts and `len`."""

from operator import getitem
from typing import Any

import numpy as np
from autograph_runtime.errors import an_instance
from autograph_runtime.ir import Kind
from autograph_runtime.trace import arithmetic, exceptions, logic
from autograph_runtime.trace.branches import cond, split
from autograph_runtime.trace.mapped import pure_call
from autograph_runtime.trace.plain import is_atom_type, is_static
from autograph_runtime.trace.signals import Unstageable
from autograph_runtime.trace.values import Struct, is_number, type_of
from autograph_runtime.trace.wide.words import narrowed

from autograph.staging import attributes, calls, effects, iteration, registry
from autograph.staging.lookup import special, staged_type

_SEQUENCES = (tuple, list, str, bytes, range, np.ndarray)


def make_slice(*bounds: Any) -> Any:
    bounds = tuple(map(narrowed, bounds))
    return slice(*bounds) if is_static(bounds) else Struct(slice, *bounds)


def length(value: Any) -> Any:
    return split(_length, value)


def _length(value: Any) -> Any:
    if (size := staged_type(value, "__len__").length(value)) is not NotImplemented:
        return size
    if not (method := attributes.users_method(value, "__len__")):
        exceptions.throw_where(type(value) is iteration.Iterator, TypeError)
        return pure_call(len, [value])
    if type_of(size := calls.call(method)) is not int:
        raise Unstageable("__len__ does not return an int")
    exceptions.throw_where(size < 0, ValueError)
    return size


def position(index: Any, size: Any) -> Any:
    """`index` counted from the start of a sequence. Raises IndexError where it is outside."""
    if (
        not is_number(index)
        or arithmetic.kind_of(index) is Kind.FLOAT
        or type_of(index) is np.bool_
    ):
        if type(index) is type_of(index) and isinstance(index, int | np.integer):
            exceptions.throw_where(not is_number(int(index)), IndexError)
            return position(int(index), size)
        raise Unstageable(f"{an_instance(type_of(index))} is used as an index")
    index = arithmetic.retype(arithmetic.convert(index, Kind.INT), int)
    exceptions.throw_where(logic.either(index >= size, index < -size), IndexError)
    return cond(index < 0, lambda: index + size, lambda: index)


def get_item(container: Any, key: Any) -> Any:
    return split(_get_item, container, key)


def _index(container: Any, key: Any) -> Any:
    return narrowed(key) if type_of(container) in _SEQUENCES else key


def _get_item(container: Any, key: Any) -> Any:
    key = _index(container, key)
    if issubclass(type(container), type) and special(container, "__getitem__") is None:
        return registry.type_for(container, type).get_item(container, key)
    if (item := staged_type(container, "__getitem__").get_item(container, key)) is NotImplemented:
        if type(key) is tuple and not key and type_of(container) in arithmetic.NUMPY_TYPES.values():
            return container
        if is_atom_type(type_of(container)):
            return pure_call(getitem, (container, key))
        return _by_method(container, "__getitem__", "is read", key)
    return item


def set_item(container: Any, key: Any, value: Any) -> None:
    def assign(container: Any, key: Any) -> None:
        key = _index(container, key)
        if effects.skips_assignment(container, key):
            return
        if staged_type(container, "__setitem__").set_item(container, key, value) is NotImplemented:
            _by_method(container, "__setitem__", "is assigned", key, value)

    split(assign, container, key)


def del_item(container: Any, key: Any) -> None:
    def delete(container: Any, key: Any) -> None:
        if staged_type(container, "__delitem__").del_item(container, key) is NotImplemented:
            _by_method(container, "__delitem__", "is deleted", key)

    split(delete, container, key)


def _by_method(container: Any, name: str, use: str, *args: Any) -> Any:
    if not (method := attributes.users_method(container, name)):
        raise Unstageable(f"an item of {an_instance(type_of(container))} {use}")
    return calls.call(method, *args)
