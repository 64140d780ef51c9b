"""Subscripts, `len` and `in`."""

from collections.abc import Callable
from functools import partial
from operator import contains as _contains
from operator import getitem
from typing import Any

import numpy as np
from autograph_runtime.ir import Kind
from autograph_runtime.trace import arithmetic, exceptions, logic, tables
from autograph_runtime.trace.branches import cond, ladder, split
from autograph_runtime.trace.forcing import forced
from autograph_runtime.trace.mapped import pure_call
from autograph_runtime.trace.plain import is_atom_type, is_static
from autograph_runtime.trace.signals import Unstageable
from autograph_runtime.trace.tracer import current
from autograph_runtime.trace.values import ITEMS, Mutable, Struct, Symbol, is_number, type_of

from autograph.staging import (
    arrays,
    attributes,
    calls,
    containers,
    iteration,
    mappings,
    operators,
)

Items = tuple[Any, ...]


def make_slice(*bounds: Any) -> Any:
    return slice(*bounds) if is_static(bounds) else Struct(slice, *bounds)


def length(value: Any) -> Any:
    return split(_length, value)


def _length(value: Any) -> Any:
    if method := attributes.users_method(value, "__len__"):
        size = calls.call(method)
        if type_of(size) is not int:
            raise Unstageable("__len__ does not return an int")
        exceptions.throw_where(size < 0, ValueError)
        return size
    if issubclass(type(value), tuple):
        return len(value)
    if issubclass(type(value), list | dict | set):
        return current().read(value, ("len",), partial(len, value))
    if type(value) is Mutable and ITEMS in value.fields:
        return split(len, value.get(ITEMS))
    if type_of(value) in (str, bytes, frozenset) or attributes.special(value, "__len__") is None:
        return pure_call(len, [value])
    return iteration.cursor(value).length()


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
        raise Unstageable(f"a {type_of(index).__name__} is used as an index")
    index = arithmetic.retype(arithmetic.convert(index, Kind.INT), int)
    exceptions.throw_where(logic.either(index >= size, index < -size), IndexError)
    return cond(index < 0, lambda: index + size, lambda: index)


def _with_slice(function: Callable[[slice], Any], bounds: Any, size: int) -> Any:
    """Call `function` with a static slice: one for each value that a varying bound can have."""
    if type(bounds) is slice:
        return function(bounds)
    return split(partial(_fix_bounds, function, size), *bounds.parts)


def _fix_bounds(function: Callable[[slice], Any], size: int, *bounds: Any) -> Any:
    varying = [i for i, bound in enumerate(bounds) if type(bound) is Symbol]
    if not varying:
        return function(slice(*bounds))
    at, bound = varying[0], bounds[varying[0]]
    if varying[-1] == 2 or bound.type is not int or size ** len(varying) > 256:
        raise forced("a long sequence is sliced at bounds that vary", *bounds)

    def fixed(value: int) -> Any:
        return _fix_bounds(function, size, *bounds[:at], value, *bounds[at + 1 :])

    arms = [(partial(bound.__le__, i), partial(fixed, i)) for i in range(-size - 1, size)]
    return ladder(arms, partial(fixed, size))


def get_item(container: Any, key: Any) -> Any:
    return split(_get_item, container, key)


def _get_item(container: Any, key: Any) -> Any:
    cls = type_of(container)
    if cls is tuple and type(key) is int and -len(container) <= key < len(container):
        return container[key]
    if method := attributes.users_method(container, "__getitem__"):
        return calls.call(method, key)
    if mappings.is_mapping(container):
        return mappings.get_item(container, key)
    if cls is np.ndarray:
        return arrays.get_item(container, key)
    if cls is list or issubclass(type(container), tuple | list):
        found = split(partial(_sequence_item, key), containers.contents(container))
        is_new_list = issubclass(cls, list) and type_of(key) is slice
        return Mutable(list, {ITEMS: found}) if is_new_list else found
    if type(container) is str and len(container) <= 64 and type_of(key) is int:
        return _sequence_item(key, tuple(container))
    if issubclass(cls, type):
        return _subscript_class(container, key)
    if is_atom_type(cls):
        return pure_call(getitem, (container, key))
    raise Unstageable(f"a {cls.__name__} is indexed")


def _subscript_class(cls: type, key: Any) -> Any:
    if cls in (tuple, list, dict, set, frozenset, type):
        return pure_call(getitem, (cls, key))
    method = attributes.get_attr(cls, "__class_getitem__", lambda: None)
    if method is None:
        exceptions.throw(exceptions.opaque(TypeError))
    return calls.call(method, key)


def _sequence_item(key: Any, items: Items) -> Any:
    if type_of(key) is slice:
        return _with_slice(items.__getitem__, key, len(items))
    return tables.pick(items, position(key, len(items)))


def set_item(container: Any, key: Any, value: Any) -> None:
    split(partial(_set_item, value), container, key)


def _set_item(value: Any, container: Any, key: Any) -> None:
    cls = type_of(container)
    if method := attributes.users_method(container, "__setitem__"):
        calls.call(method, key, value)
    elif cls is dict:
        mappings.store(container, key, value)
    elif cls is list and type_of(key) is slice:
        containers.with_items(lambda new: _edit(container, list.__setitem__, key, new), value)
    elif cls is list or (cls is np.ndarray and type(container) is Mutable):
        item = value if cls is list else arrays.cast(value, container)
        containers.rewrite(container, lambda items: (_replaced(items, key, item), None))
    else:
        raise Unstageable(f"an item of an outside {cls.__name__} is assigned")


def _replaced(items: Items, index: Any, value: Any) -> Items:
    at = position(index, len(items))
    if type(at) is not Symbol:
        return *items[:at], value, *items[at + 1 :]
    return tuple(
        cond(at == i, lambda: value, partial(getitem, items, i)) for i in range(len(items))
    )


def _edit(container: Any, edit: Callable[..., None], bounds: Any, *rest: Any) -> None:
    def change(items: Items) -> tuple[Items, None]:
        def apply(fixed: slice) -> Items:
            if fixed.step is not None and rest and len(rest[0]) != len(items[fixed]):
                raise Unstageable("an extended slice is assigned the wrong number of items")
            edit(changed := list(items), fixed, *rest)
            return tuple(changed)

        return _with_slice(apply, bounds, len(items)), None

    containers.rewrite(container, change)


def without(items: Items, index: Any) -> tuple[Items, Any]:
    """The other items, and the one at `index`."""
    at = position(index, len(items))
    rest = (
        cond(at > i, partial(getitem, items, i), partial(getitem, items, i + 1))
        for i in range(len(items) - 1)
    )
    return tuple(rest), tables.pick(items, at)


def del_item(container: Any, key: Any) -> None:
    def delete(container: Any, key: Any) -> None:
        if method := attributes.users_method(container, "__delitem__"):
            calls.call(method, key)
        elif type_of(container) is dict:
            mappings.pop(container, key, partial(mappings.raise_key_error, key))
        elif type_of(container) is not list:
            raise Unstageable(f"an item of a {type_of(container).__name__} is deleted")
        elif type_of(key) is slice:
            _edit(container, list.__delitem__, key)
        else:
            containers.rewrite(container, lambda items: without(items, key))

    split(delete, container, key)


def contains(container: Any, item: Any) -> Any:
    return split(_membership, container, item)


def _membership(container: Any, item: Any) -> Any:
    cls = type_of(container)
    if method := attributes.users_method(container, "__contains__"):
        return operators.truth(calls.call(method, item))
    if mappings.is_mapping(container) or cls in (set, frozenset):
        return mappings.lookup(container, item, lambda: False, wanted=False)
    if type(container) is iteration.View and container.label == "keys":
        return contains(container.parts[0], item)
    if cls is np.ndarray and is_number(item) and (found := arrays.scalars(container)):
        return logic.either(*(operators.truth(operators.binary("==", x, item)) for x in found))
    if cls is range and type_of(item) is int:
        return iteration.range_cursor(container).contains(item)
    if is_atom_type(cls) or cls is np.ndarray:
        return pure_call(_contains, (container, item))
    if issubclass(cls, tuple | list):
        container = containers.contents(container)  # whatever a subclass iterates over
        if type(container) is tuple and operators.can_look_up(container, item):
            return tables.position_of(container, item) >= 0
    elif attributes.special(container, "__contains__") and type(container) is not iteration.View:
        raise Unstageable(f"`in` searches a {cls.__name__}")
    return iteration.search(container, lambda other: operators.matches(other, item))
