"""Turn a traced function's result into outputs of its graph, and the layout to read them by."""

import dataclasses
from collections.abc import Callable
from functools import partial
from types import BuiltinFunctionType, MethodType
from typing import Any

import numpy as np

from autograph_runtime.errors import an_instance
from autograph_runtime.execute.forms import Form, is_container
from autograph_runtime.execute.layout import (
    Either,
    Encoded,
    Fixed,
    IntOrFloat,
    Layout,
    ListOf,
    Record,
    Varying,
    is_in_words,
)
from autograph_runtime.execute.value_types import VALUE_TYPES
from autograph_runtime.ir import Graph, Kind, Operation, Value, opcodes
from autograph_runtime.trace import logic, loops, memory
from autograph_runtime.trace.active import UNBOUND, UNSET, Marker
from autograph_runtime.trace.arithmetic import convert, primitive
from autograph_runtime.trace.branches import split, usable
from autograph_runtime.trace.hints import ComplexPower, ObjectResults
from autograph_runtime.trace.memory import plus, times
from autograph_runtime.trace.plain import is_static
from autograph_runtime.trace.signals import Unstageable
from autograph_runtime.trace.stored import READ_ONLY, Stored
from autograph_runtime.trace.tracer import current
from autograph_runtime.trace.value_types import Compound
from autograph_runtime.trace.values import (
    ITEMS,
    Choice,
    InMemory,
    Mutable,
    Struct,
    Symbol,
    ZeroDim,
    is_tuple,
    type_of,
)

_MAX_DEPTH = 20
_UNRETURNABLE = (Struct, Mutable, Marker, MethodType)


def describe(graph: Graph, value: Any) -> tuple[Layout, list[Value]]:
    """The layout of `value`, and the outputs that it uses."""
    outputs: list[Any] = []
    snapshot = (snapshots := _Snapshots()).of(value)
    as_objects = ObjectResults() in current().assumptions.hints
    keep_types = as_objects or any(map(hides_a_path, graph.operations))
    layout = _layout(snapshot, outputs, widen=not keep_types)
    if snapshots.loses_identity and (as_objects or _is_rebuilt(layout)):
        raise Unstageable("the result holds an object that is shared")
    return layout, [current().builder.value(output) for output in outputs]


def hides_a_path(op: Operation) -> bool:
    """Whether lanes that bail here could return anything at all, and so need an object array."""
    if op.type is not opcodes.Bail:
        return False
    hints = op.attrs["cause"].hints
    return not hints or any(type(hint) is not ComplexPower for hint in hints)


class _Kept(Struct):
    """A list of any length: the address of its items and their number, labelled by layout."""


class _Snapshots:
    """Replaces each object in a result by an immutable copy, so that equal forms merge."""

    def __init__(self) -> None:
        self.loses_identity = False  # whether objects rebuilt from the copies could be told apart
        self._seen: list[Mutable] = []
        self._addresses: set[Any] = set()  # of the lists in memory that were seen

    def of(self, value: Any, depth: int = 0) -> Any:
        if depth > _MAX_DEPTH:
            raise Unstageable("the result is nested too deeply, or contains itself")
        value = usable(value)
        if type(value) is Choice:
            if all(type(option) is Symbol or is_static(option) for _, option in value.cases):
                return value
            return self._each(lambda option: self.of(option, depth), value)
        if isinstance(value, InMemory):
            value.pin()
        if type(value) is Stored and value.type is list:
            return self._kept(value, depth)
        if type(value) is Stored and value.type is tuple:
            if (found := value.as_object()) is None:
                return self.of(value.spelled_out(), depth)
            attrs = {"function": found[1], "label": "making a tuple"}
            return current().builder.emit(opcodes.External, [found[0]], tuple, attrs=attrs)
        if is_tuple(value):
            return tuple.__new__(type(value), [self.of(item, depth + 1) for item in value])
        if type(value) is Mutable and value.type in (list, dict, np.ndarray):
            self._meet(value)
            return self._each(partial(self._container, value.type, depth), value.get(ITEMS))
        if type(value) is Mutable and _can_be_rebuilt(value.type) and not value.is_outside:
            self._meet(value)
            return self._instance(value, depth)
        if isinstance(value, Struct) and value.is_record:
            return self._each(partial(self._record, value, depth), *value.parts)
        if type(value) is ZeroDim:
            return value.parts[0]
        made_here = current().path.heap.made(value)
        if made_here or (isinstance(value, _UNRETURNABLE) and not isinstance(value, Compound)):
            raise Unstageable(f"the result holds {an_instance(type_of(value))}")
        return value

    def _kept(self, items: Stored, depth: int) -> "_Kept":
        """A copy of a list in memory that outlives its lane, with the outputs of each item."""
        self.loses_identity |= items.label == READ_ONLY or items.parts[0] in self._addresses
        self._addresses.add(items.parts[0])
        length = items.length()
        if items.family.shape() is None:
            return _Kept(list, items.address(), length, label=Varying(float))
        for cls in (int, float):
            if items.holds_just(cls):
                return _Kept(list, memory.keep(items.address(), length), length, label=Varying(cls))

        def encoded(index: Any) -> tuple[Layout, list[Any]]:
            inner, outputs = _Snapshots(), list[Any]()
            layout = _layout(inner.of(items.at(index), depth + 1), outputs, widen=False)
            self.loses_identity |= inner.loses_identity
            return layout, outputs

        def write(index: Any) -> None:
            own, outputs = encoded(index)
            if own != layout or not is_in_words(own):
                raise Unstageable("the result is a list of items that differ in form")
            for at, word in enumerate(outputs):
                if word is not UNSET:
                    memory.store(words, plus(times(index, own.width), at), word, "results")

        trial = current().checkpoint()
        layout, _ = encoded(0)
        current().rollback(trial)
        words = memory.allocate(size := times(length, layout.width))
        loops.count(length, write)
        return _Kept(list, memory.keep(words, size), length, label=layout)

    def _meet(self, value: Mutable) -> None:
        # A frozen object is a copy already, of any object of its class.
        self.loses_identity |= value.is_outside or any(
            other is value or (other.type is value.type and (other.frozen or value.frozen))
            for other in self._seen
        )
        self._seen.append(value)

    def _each(self, snapshot: Callable[..., Any], *values: Any) -> Any:
        """`split`, where an object that is in several alternatives is not met twice."""
        before, met = self._seen, []
        addresses, found = self._addresses, set[Any]()

        def arm(*options: Any) -> Any:
            self._seen, self._addresses = list(before), set(addresses)
            result = snapshot(*options)
            met.extend(self._seen[len(before) :])
            found.update(self._addresses)
            return result

        result = split(arm, *values)
        self._seen, self._addresses = before + met, addresses | found
        return result

    def _container(self, cls: type, depth: int, items: tuple[Any, ...]) -> Struct:
        keys = None
        if cls is dict:
            keys, items = tuple(key for key, _ in items), tuple(item for _, item in items)
            if not is_static(keys):
                raise Unstageable("the result is a dict whose keys vary")
        return Struct(cls, *self.of(items, depth), label=keys)

    def _record(self, record: Any, depth: int, state: Mutable) -> Struct:
        self._meet(state)
        form, parts = record.with_parts([state]).as_record()
        return Struct(form.type, *self.of(parts, depth), label=form)

    def _instance(self, instance: Mutable, depth: int) -> Any:
        def present(*fields: Any) -> Struct:
            pairs = zip(instance.fields, fields, strict=True)
            kept = {name: field for name, field in pairs if field is not UNBOUND}
            return Struct(instance.type, *self.of(tuple(kept.values()), depth), label=tuple(kept))

        fields = [usable(field) for field in instance.fields.values()]
        options = [option for field in fields if type(field) is Choice for _, option in field.cases]
        unsure = any(option is UNBOUND for option in options)
        return self._each(present, *fields) if unsure else present(*fields)


def _is_rebuilt(layout: Layout) -> bool:
    """Whether it has a record that may come back as objects, and not as a container of arrays."""
    if isinstance(layout, ListOf):
        return True
    if isinstance(layout, Either):
        return any(isinstance(option, Record | ListOf) for option in layout.alternatives)
    if not isinstance(layout, Record):
        return False
    splits = is_container(layout.form.type) or layout.form.type is np.ndarray
    return not splits or any(map(_is_rebuilt, layout.parts))


def _can_be_rebuilt(cls: type) -> bool:
    makers = [vars(base).get("__new__") for base in cls.__mro__[:-1]]
    builtin = any(type(maker) is BuiltinFunctionType for maker in makers)
    return not builtin and (dataclasses.is_dataclass(cls) or bool(cls.__dictoffset__))


def _layout(value: Any, outputs: list[Any], widen: bool = True) -> Layout:
    def output(scalar: Any) -> Layout:
        outputs.append(scalar)
        return Varying(type_of(scalar))

    def record(cls: type, keys: Any, parts: Any) -> Layout:
        if isinstance(keys, Form):
            is_split = widen and is_container(cls)
            return Record(keys, tuple(_layout(part, outputs, is_split) for part in parts))
        form = Form(cls, range(len(parts)) if keys is None else keys)
        return Record(form, tuple(_layout(part, outputs, widen) for part in parts))

    if type(value) is Symbol:
        return output(value)
    if is_tuple(value):
        return record(type(value), None, value)
    if isinstance(value, Compound):
        parts = VALUE_TYPES[value.type].keep(value.parts)
        return Encoded(value.type, value.label, tuple(map(output, parts)))
    if type(value) is _Kept:
        outputs += value.parts
        return ListOf(value.label)
    if isinstance(value, Struct):
        return record(value.type, value.label, value.parts)
    if type(value) is not Choice:
        return Fixed(value)
    flags = {type_of(option): flag for flag, option in value.cases}
    if value.as_float is not None and float in flags:
        if value.exact and widen:
            return output(value.as_float)
        if bool not in flags:  # beside an int that float64 would round, it has to stay a bool
            outputs += logic.negate(flags[float]), _payload(value)
            return IntOrFloat()
    tag = value.cases[1][0] if len(value.cases) == 2 else 0
    for position, (flag, _) in enumerate(value.cases[1:] if len(value.cases) > 2 else (), 1):
        tag = logic.select(flag, position, tag)
    # Alternatives may end up in an object array, where an int has to stay an int.
    return Either((output(tag), *(_layout(o, outputs, widen=False) for _, o in value.cases)))


def _payload(number: Choice) -> Any:
    payload: Any = UNSET
    for flag, option in number.cases:
        is_float = type_of(option) is float
        bits = primitive(opcodes.FloatBits, option) if is_float else convert(option, Kind.INT)
        payload = logic.select(flag, bits, payload)
    return payload
