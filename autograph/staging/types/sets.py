"""Sets. One that the trace made is kept as a dict whose values are None."""

from collections.abc import Callable
from functools import partial
from typing import Any

from autograph_runtime.trace import logic
from autograph_runtime.trace.branches import split
from autograph_runtime.trace.operators import COMPARISONS
from autograph_runtime.trace.plain import is_static
from autograph_runtime.trace.stored import Stored
from autograph_runtime.trace.values import Choice, Mutable, type_of

from autograph.prelude import sets as prelude
from autograph.staging import calls, containers, items, iteration, operators, sites
from autograph.staging.hashed import Hashed
from autograph.staging.protocol import Overload, Overloads, StagedType, by_cases
from autograph.staging.types import dicts

_CLASSES = (set, frozenset)
_OPERATIONS: dict[str, Callable[..., Any]] = {
    "|": prelude.union,
    "&": prelude.intersection,
    "-": prelude.difference,
    "^": prelude.symmetric_difference,
}
_TESTS = (prelude.issubset, prelude.issuperset, prelude.isdisjoint)


def new_set(*members: Any) -> Any:
    """CPython fills a display of constants from a frozenset."""
    return (unordered_set if members[1:] and is_static(members) else collect_set)(members)


def unordered_set(iterable: Any) -> Any:
    return _shuffled(collect_set(iterable))


def collect_set(iterable: Any = (), /, *, cls: type = set) -> Any:
    _update(result := dicts.empty(cls), iterable)
    return result


def _frozen(iterable: Any = (), /) -> Any:
    is_made = type(iterable) in (Stored, Hashed, iteration.Iterator, Mutable, Choice)
    return collect_set(iterable, cls=frozenset) if is_made and _varies(iterable) else NotImplemented


def _varies(iterable: Any) -> bool:
    is_list = type(iterable) is Mutable and iterable.type is list
    return not (is_list and is_static(containers.contents(iterable)))


def _shuffled(members: Any) -> Any:
    """A set in variables needs no note: it moves to memory before it is iterated over."""
    if type(members) is Hashed:
        members.shuffle()
    return members


def _insert(owner: Any, member: Any, /) -> None:
    dicts.store(owner, member, None)


def _update(owner: Any, /, *iterables: Any) -> None:
    def add(one: Any) -> None:
        if issubclass(type_of(one), (*_CLASSES, dict)):  # the real set makes room for all at once
            _shuffled(owner)
        sites.move(owner if type(one) in (Stored, Hashed) else None)
        iteration.for_each(in_any_order(one), partial(_insert, owner), roll=True)

    dicts.require_own(owner)
    for iterable in iterables:
        split(add, iterable)


def _replace(operation: Callable[..., Any], owner: Any, other: Any, /) -> None:
    result = calls.call(operation, owner, other)
    dicts.clear(owner)
    _update(owner, result)


def _discard(owner: Any, member: Any, /) -> None:
    dicts.pop(owner, member, lambda: None)


def in_any_order(iterable: Any) -> Any:
    """`iterable`, for a use to which the order of a set makes no difference."""
    if type(iterable) is Mutable and iterable.type in _CLASSES:
        return split(lambda pairs: tuple(key for key, _ in pairs), dicts.pairs(iterable))
    return iterable.keys() if type(iterable) is Hashed and iterable.type in _CLASSES else iterable


def _of_ints(function: Callable[..., Any]) -> Overload:
    """For a function whose result on ints does not depend on their order."""

    def overload(members: Any, /, **options: Any) -> Any:
        keys = members.keys() if type(members) is Hashed and options.keys() <= {"default"} else None
        is_known = keys is not None and keys.holds_just(int)
        return calls.call(function, keys, **options) if is_known else NotImplemented

    return overload


def _unless_constant(definition: Callable[..., Any]) -> Overload:
    def overload(*operands: Any) -> Any:
        if all(type(operand) is frozenset or is_static(operand) for operand in operands):
            return NotImplemented
        if len(operands) != 2 and definition is not prelude.union:
            return NotImplemented
        return calls.call(definition, *operands)

    return by_cases(overload)


def _compare(symbol: str, left: Any, right: Any) -> Any:
    part, whole = (right, left) if symbol in (">", ">=") else (left, right)
    sizes = map(items.length, (left, right))
    if symbol == "!=":
        return logic.negate(_compare("==", left, right))
    return logic.both(operators.binary(symbol, *sizes), calls.call(prelude.issubset, part, whole))


class Sets(StagedType):
    methods = {
        **{
            getattr(cls, definition.__name__): _unless_constant(definition)
            for cls in _CLASSES
            for definition in (*_OPERATIONS.values(), *_TESTS)
        },
        **{
            getattr(set, f"{operation.__name__}_update"): by_cases(partial(_replace, operation))
            for symbol, operation in _OPERATIONS.items()
            if symbol != "|"
        },
        **{function: _of_ints(function) for function in (sum, min, max)},
        set.add: _insert,
        set.discard: _discard,
        set.remove: lambda owner, x, /: dicts.pop(owner, x, partial(dicts.raise_key_error, x)),
        set.update: _update,
        set.clear: dicts.clear,
        set.copy: lambda owner, /: collect_set(owner),
    }

    def binary(self, symbol: str, left: Any, right: Any) -> Any:
        operands = (left, right)
        if any(type_of(x) not in _CLASSES for x in operands):
            return NotImplemented
        if all(type(x) in _CLASSES for x in operands):
            return NotImplemented
        if symbol in COMPARISONS:
            return _compare(symbol, left, right)
        operation = _OPERATIONS.get(symbol)
        return calls.call(operation, left, right) if operation else NotImplemented

    def inplace(self, symbol: str, target: Any, operand: Any) -> Any:
        if type_of(operand) not in _CLASSES:
            return NotImplemented
        (_update if symbol == "|" else partial(_replace, _OPERATIONS[symbol]))(target, operand)
        return target

    def length(self, members: Any) -> Any:
        return containers.size(members)

    def cursor(self, members: Any) -> Any:
        sites.move(members)  # only there is its order worked out
        return NotImplemented if type(members) is Mutable else dicts.view_cursor(members, "keys")

    def contains(self, members: Any, item: Any) -> Any:
        return dicts.look_up(members, item, lambda: False, wanted=False)


TYPES = [Sets(*_CLASSES)]
OVERLOADS: Overloads = {
    set: lambda iterable=(), /: collect_set(iterable),
    frozenset: _frozen,
    prelude.members: by_cases(in_any_order),
    prelude.new_like: by_cases(lambda model: _shuffled(dicts.empty(type_of(model)))),
    prelude.insert: by_cases(_insert, 1),
}
