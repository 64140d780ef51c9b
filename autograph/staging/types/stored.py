"""Lists, tuples and bytearrays whose items are in memory."""

import math
from collections.abc import Callable
from functools import partial
from typing import Any

from autograph_runtime.trace import exceptions, logic
from autograph_runtime.trace.branches import bail_where, split
from autograph_runtime.trace.mapped import pure_call
from autograph_runtime.trace.operators import COMPARISONS
from autograph_runtime.trace.shapes import as_float
from autograph_runtime.trace.signals import Unstageable
from autograph_runtime.trace.stored import Stored
from autograph_runtime.trace.values import type_of

from autograph.prelude import lists as prelude
from autograph.prelude import reductions
from autograph.staging import calls, cursors, iteration, operators, sequences, sites
from autograph.staging.protocol import Overload, Overloads, StagedType, by_cases
from autograph.staging.types import lists, tuples


def index(owner: Stored, item: Any, start: Any = 0, stop: Any = 2**62, /) -> Any:
    def find(first: Any, step: Any, count: Any) -> Any:
        return calls.call(prelude.find, owner, item, first, first + count)

    bounds = (split(partial(sequences.as_int, use="an index"), x) for x in (start, stop))
    found = sequences.with_window(owner.length(), sequences.bounds(*bounds), find)
    exceptions.throw_where(found < 0, ValueError)
    return found


def count(owner: Stored, item: Any, /) -> Any:
    def add(other: Any, state: Any) -> Any:
        return (state[0] + operators.matches(other, item),)

    return iteration.fold(owner, add, (0,))[0]


def pop(owner: Stored, at: Any = -1, /) -> Any:
    return split(partial(sequences.pop, owner), at)


def remove(owner: Stored, item: Any, /) -> None:
    sequences.pop(owner, index(owner, item))


def _repeat(owner: Stored, times: Any, /) -> Stored:
    split(partial(sequences.repeat, owner), times)
    return owner


def _add(owner: Stored, iterable: Any, /) -> Stored:
    sequences.extend(owner, iterable)
    return owner


def _exact_sum(owner: Stored, /) -> Any:
    if not owner.holds_only(bool, int, float):
        return pure_call(math.fsum, [owner])
    floats = sites.in_memory(list, sites.here("floats"))
    owner.each(lambda _, item: floats.append(as_float(item), owner.length()))
    total = calls.call(reductions.exact_sum, floats)
    bail_where(logic.negate(abs(total) < math.inf), "fsum meets a number that is not finite")
    return total


def compare(symbol: str, left: Any, right: Any) -> Any:
    decide = calls.define(lambda a, b: operators.binary(symbol, a, b))
    operands = sequences.stored(left, "left"), sequences.stored(right, "right")
    return calls.call(prelude.compare, *operands, decide, symbol not in ("==", "!="))


CHANGES: dict[str, Callable[..., Any]] = {  # by name, since deques and bytearrays have them too
    "append": lambda owner, item, /: owner.append(item),
    "extend": lambda owner, iterable, /: sequences.extend(owner, iterable),
    "insert": lambda owner, at, item, /: split(lambda i: sequences.insert(owner, i, item), at),
    "pop": pop,
    "remove": remove,
    "reverse": lambda owner, /: calls.call(prelude.reverse, owner),
    "clear": lambda owner, /: owner.truncate(0),
    "__iadd__": _add,
    "__imul__": _repeat,
}


class StoredSequences(StagedType):
    methods = {
        **{getattr(list, name): method for name, method in CHANGES.items()},
        **{cls.index: index for cls in (list, tuple)},
        **{cls.count: count for cls in (list, tuple)},
        math.fsum: _exact_sum,
        list.copy: lambda owner, /: sequences.copied(owner, list),
    }

    def binary(self, symbol: str, left: Any, right: Any) -> Any:
        cls, other = type_of(left), type_of(right)
        if symbol == "*" and tuples.is_count(right if type(left) is Stored else left):
            owner, times = (left, right) if type(left) is Stored else (right, left)
            return _repeat(sequences.copied(owner, owner.type), times)
        if cls is not other:
            return NotImplemented
        if symbol == "+":
            return _add(sequences.collect(cls, left), right)
        return compare(symbol, left, right) if symbol in COMPARISONS else NotImplemented

    def inplace(self, symbol: str, target: Stored, operand: Any) -> Any:
        change = _add if symbol == "+" else _repeat
        return lists.unless_reflected(symbol, target, operand, partial(change, target, operand))

    def length(self, owner: Stored) -> Any:
        return owner.length()

    def cursor(self, owner: Stored) -> Any:
        return cursors.InStored(owner)

    def contains(self, owner: Stored, item: Any) -> Any:
        return operators.search(owner, item)

    def get_item(self, owner: Stored, key: Any) -> Any:
        if type_of(key) is slice:
            return sequences.sliced(owner, key, owner.type)
        return owner.at(sequences.position(owner, key))

    def set_item(self, owner: Stored, key: Any, value: Any) -> Any:
        return NotImplemented if owner.type is tuple else _set_item(owner, key, value)

    def del_item(self, owner: Stored, key: Any) -> Any:
        return NotImplemented if owner.type is tuple else _del_item(owner, key)


def _set_item(owner: Stored, key: Any, value: Any) -> None:
    if type_of(key) is slice:
        size = owner.length()
        items = sequences.collect(list, value, "assigned")
        bail_where(owner.length() != size, "a list changes while a slice of it is assigned")
        sequences.assign_slice(owner, key, items)
    else:
        owner.expect(value)
        owner.put(sequences.position(owner, key), value)


def _del_item(owner: Stored, key: Any) -> None:
    if type_of(key) is slice:
        sequences.delete_slice(owner, key)
    else:
        sequences.pop(owner, sequences.as_int(key, "an index"))


def _on_list(operation: Callable[..., Any], count: int | None = None) -> Overload:
    """A primitive of the prelude's, whose first argument has to be in memory."""

    def overload(owner: Any, *args: Any) -> Any:
        sites.move(owner)
        if not isinstance(owner, Stored):
            raise Unstageable("a list cannot be kept in memory")
        return operation(owner, *args)

    return by_cases(overload, count)


def _move(target: Stored, to: Any, source: Stored, start: Any, count: Any) -> None:
    target.meet(source)
    target.copy_in(to, source, start, count)


TYPES = [StoredSequences(Stored)]
OVERLOADS: Overloads = {
    prelude.at: _on_list(Stored.at),
    prelude.put: _on_list(Stored.put, 2),
    prelude.resize: _on_list(Stored.resize),
    prelude.truncate: _on_list(Stored.truncate),
    prelude.drop: _on_list(Stored.drop),
    prelude.move: by_cases(_move),
    prelude.same: operators.matches,
}
