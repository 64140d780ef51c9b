"""Functions that consume an iterable: sums, extremes and tests."""

import functools
import math
import sys
from functools import partial
from typing import Any

from autograph_runtime.ir import opcodes
from autograph_runtime.trace import arithmetic, exceptions, logic, loops
from autograph_runtime.trace.active import UNBOUND, UNSET, Marker
from autograph_runtime.trace.branches import cond, split, where
from autograph_runtime.trace.mapped import pure_call
from autograph_runtime.trace.signals import Unstageable
from autograph_runtime.trace.values import is_number, type_of

from autograph.staging import calls, containers, iteration
from autograph.staging.operators import binary, truth
from autograph.staging.protocol import Overloads, by_cases, symbolic_numbers

# Whether this Python's `sum` makes up for rounding among floats, and for the ints between them.
_COMPENSATES = sum([1e16, 1.0, -1e16]) == 1.0
_COMPENSATES_INTS = sum([1e16, 1, -1e16]) == 1.0
_UNSURE = Marker("UNSURE")  # an int total, after which floats may or may not be compensated


def _sum(iterable: Any, /, start: Any = 0) -> Any:
    if where(start, lambda option: issubclass(type_of(option), str | bytes)) is not False:
        raise Unstageable("sum is given strings")
    if not _COMPENSATES:
        return iteration.fold(iterable, lambda x, s: (binary("+", s[0], x),), (start,))[0]
    _, error = split(_first_state, start)
    state = iteration.fold(iterable, lambda x, s: split(_add, *s, x), (start, error))
    return split(_corrected, *state)


def _first_state(start: Any) -> tuple[Any, Any]:
    return (start, 0.0) if type_of(start) is int else _after_other(True, start)


def _add(total: Any, error: Any, item: Any) -> tuple[Any, Any]:
    """One step of CPython's sum. `error` is None once it has met anything but ints and floats."""
    cls = type_of(item)
    if error is None:
        return binary("+", total, item), None
    if error is _UNSURE or cls not in (bool, int, float) or not is_number(item):
        is_first_path = type_of(total) is int and is_number(total) and error is not _UNSURE
        total = binary("+", _corrected(total, error), item)
        return split(partial(_after_other, is_first_path and cls is not int), total)
    if type_of(total) is int and not is_number(total):
        return _add(total, _UNSURE, item)
    if type_of(total) is not float or (cls is not float and not _COMPENSATES_INTS):
        return binary("+", total, item), error
    item = calls.call(float, item)
    result, larger = total + item, abs(total) >= abs(item)
    lost = cond(larger, lambda: (total - result) + item, lambda: (item - result) + total)
    return result, error + lost


def _after_other(may_start: bool, total: Any) -> tuple[Any, Any]:
    """The state after an item that CPython's loop for the total's class does not take."""
    if type_of(total) is complex and sys.version_info >= (3, 14):
        raise Unstageable("sum is given complex numbers")
    if type_of(total) is int:
        return total, _UNSURE
    if type_of(total) is not float:
        return total, None
    if not may_start:
        raise Unstageable("sum is given floats beside numbers of another kind")
    return total, 0.0


def _corrected(total: Any, error: Any) -> Any:
    if error is None or error is _UNSURE or type_of(total) is not float:
        return total
    matters = logic.both(error != 0.0, abs(error) < math.inf)
    return cond(matters, lambda: total + error, lambda: total)


def _prod(iterable: Any, /, *, start: Any = 1) -> Any:
    return iteration.fold(iterable, lambda x, s: (binary("*", s[0], x),), (start,))[0]


def _reduce(function: Any, iterable: Any, initial: Any = UNBOUND, /) -> Any:
    step = partial(calls.call, function)
    return _combine(iterable, initial, step, lambda: exceptions.throw(exceptions.opaque(TypeError)))


def _combine(iterable: Any, initial: Any, step: Any, empty: Any) -> Any:
    """Fold `step` over the items, starting from the first if `initial` is UNBOUND."""

    def body(item: Any, state: loops.State) -> loops.State:
        started, value = state
        return True, cond(started, partial(step, value, item), lambda: item)

    first = (False, UNSET) if initial is UNBOUND else (True, initial)
    started, value = iteration.fold(iterable, body, first)
    return cond(started, lambda: value, empty)


def _extreme(symbol: str, /, *args: Any, key: Any = None, default: Any = UNBOUND) -> Any:
    if not args or (len(args) > 1 and default is not UNBOUND):
        return NotImplemented

    def better(best: Any, item: Any) -> Any:
        if key is None and symbolic_numbers(best, item) and type_of(best) is type_of(item):
            if type_of(best) in (int, float):
                return arithmetic.primitive(
                    opcodes.Max if symbol == ">" else opcodes.Min, best, item
                )
        a, b = (item, best) if key is None else (item[0], best[0])
        return cond(truth(binary(symbol, a, b)), lambda: item, lambda: best)

    def empty() -> Any:
        if default is UNBOUND:
            exceptions.throw(exceptions.opaque(ValueError))
        return default if key is None else (UNSET, default)

    if key is None and len(args) > 1:
        return functools.reduce(better, args)
    iterable = args[0] if len(args) == 1 else args
    if key is None:
        return _combine(iterable, UNBOUND, better, empty)

    def keyed(emit: Any) -> None:
        iteration.for_each(iterable, lambda item: emit((calls.call(key, item), item)), roll=True)

    return _combine(iteration.generator(keyed), UNBOUND, better, empty)[1]


def _exact_sum(iterable: Any, /) -> Any:
    if not containers.is_sequence(iterable):  # a list of any length has an overload of its own
        return calls.call(math.fsum, iteration.gather(iterable))
    return containers.with_items(lambda found: pure_call(math.fsum, [found]), iterable)


OVERLOADS: Overloads = {
    sum: _sum,
    any: lambda iterable, /: iteration.search(iterable, truth),
    all: lambda iterable, /: logic.negate(
        iteration.search(iterable, lambda x: logic.negate(truth(x)))
    ),
    min: partial(_extreme, "<"),
    max: partial(_extreme, ">"),
    math.prod: _prod,
    math.fsum: by_cases(_exact_sum),
    functools.reduce: _reduce,
}
