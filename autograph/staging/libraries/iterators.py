"""The built-ins that make and step iterators."""

import itertools
from functools import partial
from typing import Any

from autograph_runtime.ir.kinds import INT_MAX
from autograph_runtime.trace import exceptions, logic
from autograph_runtime.trace.active import UNBOUND, UNSET
from autograph_runtime.trace.branches import bail_where, cond, split
from autograph_runtime.trace.signals import Unstageable
from autograph_runtime.trace.values import is_number, type_of

from autograph.staging import attributes, calls, cursors, items, iteration, operators
from autograph.staging.iteration import Iterator
from autograph.staging.protocol import Overloads, by_cases


def _is_generator(iterable: Any) -> bool:
    return type(iterable) is Iterator and not isinstance(iterable.source, cursors.Cursor)


def _enumerate(iterable: Any, start: Any = 0) -> Any:
    if type_of(start) is not int:
        return NotImplemented

    def produce(emit: Any) -> None:
        def body(item: Any, state: Any) -> Any:
            emit((state[0], item))
            return (state[0] + 1,)

        iteration.fold(iterable, body, (start,))

    def numbered(index: Any, item: Any) -> Any:
        return (index if type(start) is int and not start else index + start), item

    if _is_generator(iterable):
        return Iterator(enumerate, produce)
    return Iterator(enumerate, cursors.Joined(numbered, [iteration.cursor(iterable)]))


def _zip(*iterables: Any, strict: Any = False) -> Any:
    parts = [iteration.cursor(iterable) for iterable in iterables or [()]]
    if strict is not False:
        uneven = (part.length() != parts[0].length() for part in parts[1:])
        bail_where(logic.either(*uneven), "a strict zip is given iterables of different lengths")
    return Iterator(zip, cursors.Joined(lambda _, *row: row, parts))


def _map(function: Any, /, *iterables: Any) -> Any:
    """A producer, since a cursor's items may be skipped or computed twice."""
    if not iterables:
        return NotImplemented
    source = iteration.iterate(iterables[0]) if len(iterables) == 1 else _zip(*iterables)

    def apply(item: Any) -> Any:
        return calls.call(function, *((item,) if len(iterables) == 1 else item))

    return Iterator(
        map, lambda emit: iteration.for_each(source, lambda x: emit(apply(x)), roll=True)
    )


def _filter(function: Any, iterable: Any, /) -> Any:
    source = iteration.iterate(iterable)

    def offer(emit: Any, item: Any) -> None:
        kept = item if function is None else calls.call(function, item)
        cond(operators.truth(kept), partial(emit, item))

    return Iterator(
        filter, lambda emit: iteration.for_each(source, partial(offer, emit), roll=True)
    )


def _compress(data: Any, selectors: Any) -> Any:
    """The selectors are stepped, not zipped, since `statistics.fmean` counts items by them."""
    source, flags = iteration.iterate(data), iteration.iterate(selectors)
    if _is_generator(flags):
        flags = Iterator(flags.type, iteration.cursor(flags))

    def body(emit: Any, item: Any, state: Any) -> Any:
        def offer(flag: Any, _: Any) -> Any:
            cond(operators.truth(flag), partial(emit, item))
            return (False,)

        return iteration.fold(flags, offer, (True,), lambda _: True, False)

    def produce(emit: Any) -> None:
        iteration.fold(source, partial(body, emit), (False,), lambda ended: ended[0])

    return Iterator(itertools.compress, produce)


def _reversed(sequence: Any, /) -> Any:
    if method := attributes.users_method(sequence, "__reversed__"):
        return calls.call(method)
    is_users = any(attributes.users_method(sequence, name) for name in ("__iter__", "__getitem__"))
    if is_users or type(sequence) is Iterator or type_of(sequence) in (set, frozenset):
        raise Unstageable("reversed is given something that is not a sequence")
    forward = iteration.cursor(sequence)
    size = forward.length()

    def at(index: Any) -> Any:
        bail_where(forward.length() != size, "a list changes its length while it is reversed")
        return forward.at(size - 1 - index)

    backward: cursors.Cursor = cursors.Computed(size, at, forward.rolls())
    if isinstance(forward, cursors.Checked):
        backward = cursors.Checked(backward, forward.check)
    return Iterator(reversed, backward)


def _next(iterator: Any, default: Any = UNBOUND, /) -> Any:
    def exhausted() -> Any:
        return exceptions.throw(exceptions.opaque(StopIteration)) if default is UNBOUND else default

    return split(lambda one: iteration.advance(one, exhausted), iterator)


def _chain(*iterables: Any) -> Any:
    def produce(emit: Any) -> None:
        for iterable in iterables:
            iteration.for_each(iterable, emit, roll=True)

    return Iterator(itertools.chain, produce)


def _count(start: Any = 0, step: Any = 1) -> Any:
    if type_of(start) is not int or type_of(step) is not int:
        return NotImplemented
    return Iterator(itertools.count, cursors.Endless(lambda index: start + index * step))


def _cycle(iterable: Any, /) -> Any:
    """Of what cannot change, so that no copy of its items is needed."""
    if type_of(iterable) not in (tuple, str, range):
        return NotImplemented
    once = iteration.cursor(iterable)
    if type(size := once.length()) is not int or not size:
        return NotImplemented
    return Iterator(itertools.cycle, cursors.Endless(lambda index: once.at(index % size)))


def _pairwise(iterable: Any, /) -> Any:
    source = iteration.iterate(iterable)

    def body(emit: Any, item: Any, state: Any) -> Any:
        started, previous = state
        cond(started, lambda: emit((previous, item)))
        return True, item

    return Iterator(
        itertools.pairwise, lambda emit: iteration.fold(source, partial(body, emit), (False, UNSET))
    )


def _islice(iterable: Any, /, *bounds: Any) -> Any:
    start, stop, step = (0, *bounds, 1)[:3] if len(bounds) == 1 else (*bounds, None, None, None)[:3]
    start, step = 0 if start is None else start, 1 if step is None else step
    given = [x for x in (start, stop, step) if x is not None]
    if not 0 < len(bounds) <= 3 or not all(type_of(x) is int and is_number(x) for x in given):
        return NotImplemented
    source = iteration.iterate(iterable)
    exceptions.throw_where(logic.either(step == 0, *(x < 0 for x in given)), ValueError)
    end = INT_MAX if stop is None else logic.select(start > stop, start, stop)

    def body(emit: Any, item: Any, state: Any) -> Any:
        (taken,) = state
        is_past = (type(start) is int and not start) or taken >= start
        is_due = (type(step) is int and step == 1) or (taken - start) % step == 0
        cond(logic.both(is_past, is_due), partial(emit, item))
        return (taken + 1,)

    def produce(emit: Any) -> None:
        take = partial(iteration.fold, source, partial(body, emit), (0,), lambda n: n[0] >= end)
        cond(end > 0, take, lambda: (0,))

    return Iterator(itertools.islice, produce)


OVERLOADS: Overloads = {
    len: lambda value, /: items.length(value),
    enumerate: by_cases(_enumerate),
    zip: by_cases(_zip),
    map: by_cases(_map),
    filter: by_cases(_filter),
    reversed: by_cases(_reversed),
    iter: lambda iterable, /: iteration.iterate(iterable),
    next: _next,
    itertools.chain: _chain,
    itertools.compress: by_cases(_compress),
    itertools.count: by_cases(_count),
    itertools.cycle: by_cases(_cycle),
    itertools.islice: by_cases(_islice),
    itertools.pairwise: by_cases(_pairwise),
}
