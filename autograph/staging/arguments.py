"""What a traced function receives for its arguments: their layouts, filled with graph inputs."""

from collections.abc import Iterable
from typing import Any

from autograph_runtime.execute.layout import (
    Either,
    Encoded,
    Fixed,
    Layout,
    Uniform,
    Unusable,
    Varying,
    Vector,
)
from autograph_runtime.ir import Kind
from autograph_runtime.trace import tables
from autograph_runtime.trace.arithmetic import NUMPY_TYPES
from autograph_runtime.trace.branches import cond
from autograph_runtime.trace.hints import Specialize
from autograph_runtime.trace.tracer import current
from autograph_runtime.trace.value_types import Compound
from autograph_runtime.trace.values import Poison

from autograph.staging import arrays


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
                symbol = builder.input(name, cls, "varying")
                symbol.sample = sample
                return symbol
            case Uniform(cls):
                symbol, (position, number) = (
                    builder.input(name, cls, "uniform"),
                    next(self._uniforms),
                )
                if Specialize(name) not in current().assumptions.hints:
                    return symbol
                return self.specialized.setdefault(position, number)
            case Unusable(reason):
                return Poison(reason)
            case Vector(cls, length):
                table, offset = (
                    builder.input(name, cls, "table"),
                    builder.input(name, int, "varying"),
                )
                return arrays.window(table, NUMPY_TYPES[Kind.of(cls)], (length,), offset)
            case Encoded(cls, label, parts):
                return Compound(cls, *(self.value(part, name) for part in parts), label=label)
            case Either(parts):
                tag, *options = (self.value(part, name) for part in parts)
                if tag.type is bool:
                    return cond(tag, lambda: options[1], lambda: options[0])
                return tables.pick(options, tag) if options else None
        raise TypeError(f"{layout} describes no argument")
