"""Finding the floats in a value, static or symbolic, and making one like it of other numbers."""

import dataclasses
from collections.abc import Callable
from functools import partial
from typing import Any

import numpy as np
from autograph_runtime.errors import an_instance
from autograph_runtime.execute.forms import form_of
from autograph_runtime.trace.branches import split, usable
from autograph_runtime.trace.signals import Unstageable
from autograph_runtime.trace.stored import Stored
from autograph_runtime.trace.values import (
    ITEMS,
    Choice,
    Compound,
    Mutable,
    ZeroDim,
    is_number,
    is_tuple,
    type_of,
)

from autograph.staging import arrays, attributes, containers, iteration, sites
from autograph.staging.derivatives.slopes import is_complex, parts
from autograph.staging.types import dicts

Change = Callable[[Any], Any]

_MAX_DEPTH = 20


def is_float(value: Any) -> bool:
    return is_number(value) and issubclass(type_of(value), float)


def mapped(change: Change, value: Any, role: str = "", depth: int = 0) -> Any:
    """A copy of tuples, lists, dicts, dataclasses and arrays, with `change` of all else in them.

    Only with a `role`, which names the copies, may there be lists in memory: one call of `change`
    then stands for all the items of one.
    """
    if depth > _MAX_DEPTH:
        raise Unstageable("a value is nested too deeply, or contains itself")
    value, deeper = usable(value), partial(mapped, change, role=role, depth=depth + 1)
    cls = type_of(value)
    if type(value) is Choice and value.as_float is None:
        return split(deeper, value)
    if type(value) is Stored and cls in (list, tuple):
        if not role:
            raise Unstageable(f"there is no derivative by {an_instance(cls)} whose length varies")
        copy = sites.in_memory(cls, sites.here((role, depth)))
        iteration.for_each(value, lambda item: copy.append(deeper(item)), roll=True)
        return copy
    if is_tuple(value):
        return tuple.__new__(cls, [*map(deeper, value)])
    if type(value) is ZeroDim:
        return value.with_parts(map(deeper, value.parts))
    if cls is np.ndarray and (grid := arrays.grid_of(value)) is not None:
        return arrays.local(arrays.each(change, grid), arrays.example_of(value, grid))
    if cls is list:
        return Mutable(list, {ITEMS: deeper(containers.contents(value))})
    if cls is dict:
        entries = split(lambda pairs: tuple((k, deeper(v)) for k, v in pairs), dicts.pairs(value))
        return Mutable(dict, {ITEMS: entries})
    if dataclasses.is_dataclass(cls):
        if type(value) is Mutable:
            return Mutable(cls, {name: deeper(field) for name, field in value.fields.items()})
        read = partial(attributes.generic_get_attr, value)
        return Mutable(cls, {name: deeper(read(name)) for name in form_of(value).keys})
    return change(value)


def numbers_of(value: Any) -> list[Any]:
    """The numbers in a value whose form does not vary. A complex one gives two."""
    found: list[Any] = []

    def note(item: Any) -> Any:
        if is_complex(item):
            found.extend(parts(item))
        else:
            found.append(item.as_float if type(item) is Choice else item)
        return item

    mapped(note, value)
    return found


def with_floats(change: Change, value: Any) -> Any:
    """`value` with `change` of each float, those of complex numbers and of choices too."""

    def replace(item: Any) -> Any:
        if type(item) is Choice:
            cases = [(flag, replace(option)) for flag, option in item.cases]
            return Choice(cases, replace(item.as_float), item.exact)
        if is_complex(item):
            return Compound(type_of(item), *map(change, parts(item)))
        return change(item) if is_float(item) else item

    return mapped(replace, value, "values")
