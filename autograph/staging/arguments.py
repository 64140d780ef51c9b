"""What a traced function receives for its arguments: their layouts, filled with graph inputs."""

import itertools
from collections.abc import Iterable
from functools import partial
from types import CellType, FunctionType, MethodType
from typing import Any

from autograph_runtime.execute.forms import Form
from autograph_runtime.execute.layout import (
    Built,
    Either,
    Encoded,
    Fixed,
    Layout,
    ListOf,
    Record,
    Row,
    Uniform,
    UniformArray,
    Unusable,
    Varying,
    VaryingVector,
)
from autograph_runtime.ir import Kind
from autograph_runtime.trace import loops, memory, tables
from autograph_runtime.trace.arithmetic import NUMPY_TYPES
from autograph_runtime.trace.branches import cond
from autograph_runtime.trace.hints import PastEffects, Specialize
from autograph_runtime.trace.signals import Unstageable
from autograph_runtime.trace.stored import READ_ONLY, Stored
from autograph_runtime.trace.tracer import current
from autograph_runtime.trace.value_types import Compound
from autograph_runtime.trace.values import ITEMS, Mutable, Poison, Struct, Symbol, any_of

from autograph.staging import arrays, calls, registry, sites
from autograph.staging.protocol import StagedType


class Inputs:
    """Adds inputs to the current graph. `uniforms` has the present number for each Uniform."""

    def __init__(self, uniforms: Iterable[Any]) -> None:
        self._uniforms = enumerate(uniforms)
        self.specialized: dict[int, Any] = {}  # those that were taken as static, by position

    def value(self, layout: Layout, name: str) -> Any:
        builder = current().builder
        match layout:
            case Fixed():
                return layout.value
            case Varying(cls, sample):
                symbol = self._varying(name, cls)
                symbol.sample = sample
                return symbol
            case Uniform(cls):
                symbol, (position, number) = (
                    builder.input(name, cls, "uniform"),
                    next(self._uniforms),
                )
                if Specialize(name) not in current().assumptions.hints:
                    return symbol
                return cls(self.specialized.setdefault(position, number))
            case UniformArray(cls, shape):
                next(self._uniforms)
                table = builder.input(name, cls, "table")
                return arrays.window(table, NUMPY_TYPES[Kind.of(cls)], shape, 0)
            case Unusable(reason):
                return Poison(reason)
            case VaryingVector(cls, length):
                table, offset = (
                    builder.input(name, cls, "table"),
                    builder.input(name, int, "varying"),
                )
                return arrays.window(table, NUMPY_TYPES[Kind.of(cls)], (length,), offset)
            case Encoded(cls, label, parts):
                return Compound(cls, *(self.value(part, name) for part in parts), label=label)
            case Built(build, parts):
                return build(*(self.value(part, f"{name}[{i}]") for i, part in enumerate(parts)))
            case Record(form, parts):
                names = (
                    f"{name}[{key!r}]" if not form.has_attributes else f"{name}.{key}"
                    for key in form.keys
                )
                return _record(form, [*map(self.value, parts, names)])
            case Row(read=read, parts=parts):
                fields = {
                    f: self.value(p, f"{name}[{f!r}]") for f, p in zip(read, parts, strict=True)
                }
                return layout.table().row(partial(self._field, layout, fields, name))
            case ListOf():
                return _list(layout, self._varying(name, int), self._varying(name, int), name)
            case Either(parts):
                tag, *options = (self.value(part, name) for part in parts)
                if tag.type is bool:
                    return cond(tag, lambda: options[1], lambda: options[0])
                return tables.pick(options, tag) if options else None
        raise TypeError(f"{layout} describes no argument")

    def _varying(self, name: str, cls: type) -> Symbol:
        return current().builder.input(name, cls, "varying")

    def _field(self, row: Row, known: dict[Any, Any], name: str, field: Any) -> Any:
        """A field that is not known yet is opened, and the caller then traces again."""
        if field in known:
            return known[field]
        if PastEffects() in current().assumptions.hints:  # a program is reading the table
            raise Unstageable("a field is read only after an effect")
        (table := row.table()).open([field])
        return self.value(table.opened[field].layout, f"{name}[{field!r}]")


class _Words(Inputs):
    """The inputs of one item of a list, which follow one another in memory."""

    def __init__(self, address: Any, first: Any) -> None:
        super().__init__(())
        self._address, self._places = address, map(partial(memory.plus, first), itertools.count())

    def _varying(self, name: str, cls: type) -> Symbol:
        return memory.load(self._address, next(self._places), cls, "items")


def _list(layout: ListOf, address: Symbol, length: Symbol, name: str) -> Stored:
    """A copy that the lane owns, and may change unless the caller would see that."""
    item, result = layout.item, sites.in_memory(list, ("argument", name))

    def read(index: Any) -> Any:
        return _Words(address, memory.times(index, item.width)).value(item, f"{name}[]")

    cls = item.type if isinstance(item, Varying) and item.type in (int, float) else None
    if cls:
        result.expect(any_of(cls))
    if cls and result.holds_just(cls):
        result.allot(length)
        memory.copy(result.address(), address, length, "items")
    else:
        loops.count(length, lambda index: result.append(read(index), reserve=length))
    if layout.shared:
        result.label = READ_ONLY
        current().assumptions.guards.reads_elements = True
    return result


def _record(form: Form, parts: list[Any]) -> Any:
    """A stand-in for an object of the caller's, which the trace may read and not change."""
    if issubclass(form.type, tuple):
        return form.build(parts)
    if form.type is MethodType:
        return (
            MethodType(*parts)
            if callable(parts[0])
            else Struct(partial, parts[0], (parts[1],), (), label=())
        )
    if form.type is FunctionType:
        return Closure(FunctionType, *parts)
    if form.type is partial:
        keywords = _as_dict(parts[2])
        return Struct(partial, *parts[:2], tuple(keywords.values()), label=tuple(keywords))
    pairs = tuple(zip(form.keys, parts, strict=True))
    items: dict[Any, Any] = {ITEMS: pairs if form.type is dict else tuple(parts)}
    copy = Mutable(form.type, dict(pairs) if form.has_attributes else items, frozen=True)
    copy.is_outside = True
    return copy


class Closure(Struct):
    """A function of the caller's: its code, globals, cells' contents and both kinds of defaults."""


class _Closures(StagedType):
    def call(self, closure: Closure, args: Any, kwargs: Any) -> Any:
        code, namespace, contents, defaults, keywords = closure.parts
        function = FunctionType(code, namespace, None, defaults, tuple(map(CellType, contents)))
        function.__kwdefaults__ = keywords and _as_dict(keywords)
        return calls.call(function, *args, **kwargs)


def _as_dict(mapping: Any) -> dict[str, Any]:
    if type(mapping) is Mutable:
        return dict(mapping.get(ITEMS))
    current().assumptions.guards.watch_contents(mapping)
    return dict(mapping)


registry.register(_Closures(Closure))
