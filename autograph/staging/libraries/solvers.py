"""The staged forms of what the solvers stand on, and the function that a solver is given."""

import _statistics
from dataclasses import dataclass
from typing import Any

from autograph_runtime.errors import an_instance
from autograph_runtime.ir import Kind, opcodes
from autograph_runtime.trace import arithmetic, loops, memory, tables
from autograph_runtime.trace.branches import split
from autograph_runtime.trace.hints import Hint
from autograph_runtime.trace.signals import Unstageable
from autograph_runtime.trace.tracer import current
from autograph_runtime.trace.values import Struct, Symbol, is_number, scalar_of, type_of

from autograph.prelude.solvers import kronrod, normal, steps
from autograph.staging import calls, containers
from autograph.staging.protocol import Overloads, StagedType, symbolic_numbers, widened


def to_double(value: Any) -> Any:
    """What a function written in C makes of a number."""

    def convert(one: Any) -> Any:
        if not is_number(one := scalar_of(one)):
            raise Unstageable(f"a solver is given {an_instance(type_of(one))} for a float")
        return arithmetic.retype(arithmetic.convert(one, Kind.FLOAT), float)

    return split(convert, widened(value))


class Callback(Struct):
    """The user's function and its further arguments, as a function from a float to a float."""

    def __init__(self, function: Any, args: Any, is_pure: bool = False) -> None:
        label = len(current().path.calls), is_pure
        super().__init__(Callback, function, containers.spread(args), label=label)


class Callbacks(StagedType):
    def call(self, callback: Callback, args: tuple[Any, ...], kwargs: dict[str, Any]) -> Any:
        (function, further), (depth, is_pure) = callback.parts, callback.label
        path, serial = current().path, current().checkpoint().serial
        # The solver's own calls are hidden, so that one inside another is not taken for recursion.
        hidden, path.calls[depth:] = path.calls[depth:], []
        try:
            result = to_double(calls.call(function, *args, *further))
        finally:
            path.calls += hidden
        if is_pure and (path.heap.written_since(serial) or path.heap.stored_since(serial)):
            raise Unstageable("a solver's function changes what is outside it")
        return result


@dataclass(frozen=True)
class _Occurs(Hint):
    case: str


def _rarely(case: str) -> None:
    if not current().provides_for(hint := _Occurs(case)):
        raise Unstageable(case, [hint])


def _ratio(a: Any, b: Any) -> Any:
    if type(a) is Symbol or type(b) is Symbol:
        return arithmetic.primitive(opcodes.Div, a, b, checked=())
    return steps.ratio(a, b)


def _sampled(f: Any, centre: Any, half: Any, rule: kronrod.Rule) -> Any:
    values = memory.allocate(len(offsets := rule.offsets))

    def sample(index: Any) -> None:
        y = calls.call(f, centre + half * tables.pick(offsets, index))
        memory.store(values, index, y, "samples")

    loops.count(len(offsets), sample)
    return tuple(memory.load(values, index, float, "samples") for index in range(len(offsets)))


def _quantile(*numbers: Any) -> Any:
    if not symbolic_numbers(*map(widened, numbers)):
        return NotImplemented
    return calls.call(normal.quantile, *map(to_double, numbers))


TYPES = [Callbacks(Callback)]
OVERLOADS: Overloads = {
    steps.give_up: calls.unsupported,
    steps.rarely: _rarely,
    steps.load: lambda buffer, index: memory.load(buffer, index, float, "solver"),
    steps.store: lambda buffer, index, x: memory.store(buffer, index, x, "solver"),
    steps.ratio: _ratio,
    kronrod.sampled: _sampled,
    _statistics._normal_dist_inv_cdf: _quantile,
}
