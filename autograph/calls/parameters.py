"""Makes inputs of the numbers inside plain arguments, so that new ones need no new trace.

An argument is *opened* into a layout that has a Uniform for each such number. Later arguments are
fitted to that layout, which is widened when one does not fit.
"""

import dataclasses
import enum
from collections.abc import Callable, Sequence
from functools import partial
from operator import attrgetter
from types import FunctionType, MemberDescriptorType, MethodType, SimpleNamespace
from typing import Any

import numpy as np
from autograph_runtime.execute.columns import Same
from autograph_runtime.execute.forms import Form
from autograph_runtime.execute.keys import is_permanent, key_of
from autograph_runtime.execute.layout import Encoded, Fixed, Layout, Record, Uniform, UniformArray
from autograph_runtime.trace.classes import has_no_static_base
from autograph_runtime.trace.values import Struct, is_number

from autograph.staging import registry

Fit = Callable[[Any, list[Any]], bool]  # appends a value's numbers, if it has a layout's form

_FEW = 16  # numbers that are opened before they have been seen to change
_MOST = 1024  # parts of an argument
_DEEPEST = 16
_FLOATS = (float, np.float64)
_COMPLEX = Encoded(complex, None, (Uniform(float), Uniform(float)))
_ITEM_TYPES: dict[Any, type] = {
    np.dtype(np.float64): float,
    np.dtype(np.int64): int,
    np.dtype(bool): bool,
}
_CALLABLES: dict[type, Form] = {
    partial: Form(partial, ("func", "args", "keywords")),
    MethodType: Form(MethodType, ("__func__", "__self__")),
    FunctionType: Form(
        FunctionType, ("__code__", "__globals__", "__closure__", "__defaults__", "__kwdefaults__")
    ),
}


class Opening:
    """A layout for a plain argument, and the quick way to fit a value to it."""

    def __init__(self, layout: Layout, is_first: bool) -> None:
        self.layout, self.fit = layout, fitter(layout)
        self.is_first = is_first  # made before the argument was seen to change

    def column(self, value: Any) -> "Opened | None":
        numbers: list[Any] = []
        return Opened(value, self, numbers) if self.fit(value, numbers) else None


class Opened(Same):
    def __init__(self, value: Any, opening: Opening, numbers: list[Any]) -> None:
        self.value, self.opening, self.uniforms = value, opening, numbers

    @property
    def layout(self) -> Layout:
        return self.opening.layout

    def is_unchanged(self) -> bool:
        now = self.opening.column(self.value)
        return now is not None and numbers_key(now.uniforms) == numbers_key(self.uniforms)


def numbers_key(numbers: Sequence[Any]) -> list[Any]:
    return [x.tobytes() if type(x) is np.ndarray else key_of(x) for x in numbers]


def open_argument(value: Any, before: Layout | None) -> Layout:
    """A layout that fits `value`. It fits as well what `before` did, if their forms agree."""
    opener = _Opener(_FEW if before is None else _MOST)
    layout = opener.open(value, before, 0)
    return layout if opener.room >= 0 else Fixed(value)


class _Opener:
    def __init__(self, room: int) -> None:
        self.room, self._parts = room, 0

    def open(self, value: Any, before: Layout | None, depth: int) -> Layout:
        cls, fixed = type(value), Fixed(value)
        same = before == fixed
        if cls in _FLOATS or (cls is int and is_number(value) and _differs(before, fixed)):
            self.room -= 1
            return Uniform(cls)
        if cls is complex and (before == _COMPLEX or _differs(before, fixed)):
            return _COMPLEX
        if same or is_permanent(value) or depth > _DEEPEST:
            return fixed
        if item := _item_type(value):
            is_few_floats = item is float and value.size <= self.room
            return UniformArray(item, value.shape) if before is not None or is_few_floats else fixed
        found = _parts_of(value)
        if found is None or self._parts + len(found[1]) > _MOST:
            return fixed
        self._parts += len(found[1])
        form, parts = found
        earlier: Sequence[Layout | None] = _earlier_parts(before, form) or [None] * len(parts)
        if cls is FunctionType:  # its code and globals stay as they are
            earlier = [*map(Fixed, parts[:2]), *earlier[2:]]
        record = Record(form, tuple(map(self.open, parts, earlier, [depth + 1] * len(parts))))
        # One that is new each time is worth opening even if nothing in it changes.
        return record if record.width or (before is not None and cls is not tuple) else fixed


def _differs(before: Layout | None, fixed: Fixed) -> bool:
    return before == Uniform(int) or (isinstance(before, Fixed) and before != fixed)


def _earlier_parts(before: Layout | None, form: Form) -> Sequence[Layout] | None:
    if isinstance(before, Record):
        return before.parts if before.form == form else None
    found = _parts_of(before.value) if isinstance(before, Fixed) else None
    return [*map(Fixed, found[1])] if found and found[0] == form else None


def _parts_of(value: Any) -> tuple[Form, Sequence[Any]] | None:
    """The form and parts of a value that is nothing but its parts."""
    cls = type(value)
    if cls in (tuple, list) or (issubclass(cls, tuple) and _is_named_tuple(cls)):
        return Form(cls, range(len(value))), value
    if cls is dict:
        simple = len(value) <= _MOST and {*map(type, value)} <= {str, int}
        return (Form(dict, tuple(value)), [*value.values()]) if simple else None
    if cls in _CALLABLES:
        parts = _callable_parts(value)
        return None if parts is None else (_CALLABLES[cls], parts)
    if not _is_all_attributes(cls):
        return None
    fields = _fields(_slots(cls), value)
    return (Form(cls, tuple(fields)), [*fields.values()]) if {*map(type, fields)} <= {str} else None


def _callable_parts(value: Any) -> Sequence[Any] | None:
    if type(value) is not FunctionType:
        bare = type(value) is MethodType or not vars(value)
        return attrgetter(*_CALLABLES[type(value)].keys)(value) if bare else None
    if vars(value) or registry.overloads_of(value):
        return None
    try:
        cells = tuple(cell.cell_contents for cell in value.__closure__ or ())
    except ValueError:  # a variable that is not bound yet
        return None
    return value.__code__, value.__globals__, cells, value.__defaults__, value.__kwdefaults__


def _is_named_tuple(cls: Any) -> bool:
    return hasattr(cls, "_fields") and not cls.__dictoffset__ and cls.__iter__ is tuple.__iter__


def _is_all_attributes(cls: type) -> bool:
    """Whether its instances keep all their state in attributes, and have no meaning of ours."""
    if cls is SimpleNamespace:
        return True
    if issubclass(cls, enum.Enum) or registry.type_for(Struct(cls)) is not registry.PLAIN:
        return False
    in_python = has_no_static_base(cls) and all("__module__" in vars(b) for b in cls.__mro__[:-1])
    makes_itself = cls.__new__ is object.__new__ or dataclasses.is_dataclass(cls)
    return in_python and makes_itself and cls is not object


def _slots(cls: type) -> list[Any]:
    found = (item for base in cls.__mro__[:-1] for item in vars(base).values())
    return [] if cls is SimpleNamespace else [x for x in found if type(x) is MemberDescriptorType]


def _fields(slots: Sequence[Any], value: Any) -> dict[Any, Any]:
    """Read with none of the user's code."""
    own = object.__getattribute__(value, "__dict__") if type(value).__dictoffset__ else {}
    for slot in slots:
        try:
            own = {**own, slot.__name__: slot.__get__(value)}
        except AttributeError:
            continue
    return own


def _item_type(value: Any) -> type | None:
    """That of an array which can be an input. NumPy rounds differently in one with gaps."""
    is_table = type(value) is np.ndarray and value.ndim and value.size and value.flags.c_contiguous
    return _ITEM_TYPES.get(value.dtype) if is_table else None


def fitter(layout: Layout) -> Fit:
    match layout:
        case Uniform(cls):
            return partial(_fit_number, cls)
        case UniformArray(cls, shape):
            return partial(_fit_array, cls, shape)
        case Encoded():
            return _fit_complex
        case Record(form, parts):
            floats = all(part == Uniform(float) for part in parts)
            fits = None if floats else [*map(fitter, parts)]
            return partial(_fit_record, form.type, _reader(form), fits)
    assert isinstance(layout, Fixed)
    return lambda value, numbers: value is layout.value or key_of(value) == layout.key


def _reader(form: Form) -> Callable[[Any], Any]:
    """A function that gives the parts of a value of the form's class, or None if they differ."""
    keys, size = form.keys, len(form.keys)
    if form.type in _CALLABLES:
        return _callable_parts
    if isinstance(keys, range):
        return lambda value: value if len(value) == size else None
    if form.type is dict:
        classes = [*map(type, keys)]
        return lambda v: v.values() if tuple(v) == keys and [*map(type, v)] == classes else None
    slots = _slots(form.type)
    return lambda value: own.values() if tuple(own := _fields(slots, value)) == keys else None


def _fit_number(cls: Any, value: Any, numbers: list[Any]) -> bool:
    if type(value) is not cls or (cls is int and not is_number(value)):
        return False
    numbers.append(value if cls is int else float(value))
    return True


def _fit_complex(value: Any, numbers: list[Any]) -> bool:
    if type(value) is complex:
        numbers += value.real, value.imag
    return type(value) is complex


def _fit_array(cls: type, shape: tuple[int, ...], value: Any, numbers: list[Any]) -> bool:
    if _item_type(value) is not cls or value.shape != shape:
        return False
    numbers.append(value.flatten())
    return True


def _fit_record(
    cls: type, read: Callable[[Any], Any], fits: list[Fit] | None, value: Any, numbers: list[Any]
) -> bool:
    if type(value) is not cls or (parts := read(value)) is None:
        return False
    if fits is not None:
        return all(fit(part, numbers) for fit, part in zip(fits, parts, strict=True))
    for part in parts:
        if type(part) is not float:
            return False
    numbers += parts
    return True
