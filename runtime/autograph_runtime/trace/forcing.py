"""What to do when code needs a static value and has a symbolic one."""

from collections.abc import Hashable, Iterator
from typing import Any

from autograph_runtime.ir import Constant, Value, opcodes
from autograph_runtime.trace.hints import Specialize, Unroll
from autograph_runtime.trace.signals import Unstageable


class Composite:
    """A stand-in whose `parts` may be symbolic."""

    parts: tuple[Any, ...]


def forced(reason: str, *needed: Any) -> Unstageable:
    """The error to raise, with hints under which `needed` would be static, if there are any."""
    return Unstageable(reason, static_hints(*needed))


def static_hints(*needed: Any) -> frozenset[Hashable]:
    """Uniform inputs to specialise on and loops to unroll. Empty if a varying input is involved."""
    hints: set[Hashable] = set()
    pending, seen = list(_values_in(needed)), set()
    while pending:
        value = pending.pop()
        if isinstance(value, Constant) or id(value) in seen:
            continue
        seen.add(id(value))
        op = value.op
        if op.type.reads:
            return frozenset()
        if op.type is opcodes.Placeholder:
            if op.attrs["mode"] != "uniform":
                return frozenset()
            hints.add(Specialize(op.attrs["label"]))
        elif op.type is opcodes.While and value.block is not op.block:
            hints |= {Unroll(op.source), *static_hints(op.inputs[0])}
            position = next(i for i, p in enumerate(value.block.parameters) if p is value)
            pending.append(op.inputs[position])
        else:
            pending += op.inputs
            pending += (result for block in op.blocks for result in block.results or ())
    return frozenset(hints)


def _values_in(item: Any) -> Iterator[Value]:
    if isinstance(item, Value):
        yield item
    elif isinstance(item, tuple):
        for part in tuple.__iter__(item):
            yield from _values_in(part)
    elif isinstance(item, Composite):
        yield from _values_in(item.parts)
