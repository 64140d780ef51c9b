"""Iteration. Most iterables become cursors, which are indexed; generators push their items."""

from collections.abc import Callable, Hashable
from functools import partial
from typing import Any

from autograph_runtime.errors import an_instance
from autograph_runtime.trace import arithmetic, exceptions, logic, loops
from autograph_runtime.trace.active import UNSET
from autograph_runtime.trace.branches import cond, split, usable
from autograph_runtime.trace.escapes import Exit, escapable
from autograph_runtime.trace.forcing import forced
from autograph_runtime.trace.signals import Unstageable
from autograph_runtime.trace.stored import Stored
from autograph_runtime.trace.tracer import current
from autograph_runtime.trace.values import Mutable, Poison, type_of

from autograph.staging import attributes, calls, sites
from autograph.staging.cursors import Checked, Cursor, Shifted
from autograph.staging.lookup import staged_type

State = loops.State
Body = Callable[[Any, State], State]
Stop = Callable[[State], Any] | None
Producer = Callable[[Callable[[Any], Any]], Any]

_SPENT = Poison("an iterator is used again after something else has taken items from it")
_Generator = type(_ for _ in ())


class Iterator(Mutable):
    """An iterator made in the trace. Its source is a cursor or a producer."""

    def __init__(self, cls: type, source: Cursor | Producer) -> None:
        super().__init__(cls, {"position": 0})
        self.source = source
        self.site = sites.here()

    def take(self) -> Any:
        """Its position. Until that is written back, nothing else may use the iterator."""
        position = usable(self.get("position"))
        self.spend()
        return position

    def spend(self) -> None:
        current().path.heap.write(self, "position", _SPENT)


def generator(function: Callable[..., Any], *args: Any) -> Iterator:
    return Iterator(_Generator, lambda emit: function(emit, *args))


def iterate(iterable: Any) -> Any:
    """`iter(iterable)`."""

    def start(one: Any) -> Any:
        one = _open(one)
        return one if type(one) is Iterator else Iterator(type(iter(())), one)

    return split(start, iterable)


def _open(iterable: Any) -> Any:
    """An iterator, or a cursor from the start."""
    if type(iterable) is Iterator:
        return iterable
    if (found := staged_type(iterable, "__iter__").cursor(iterable)) is not NotImplemented:
        return found
    if not (method := attributes.users_method(iterable, "__iter__")):
        raise forced(f"{an_instance(type_of(iterable))} is iterated over", iterable)
    if type(iterator := calls.call(method)) is not Iterator:
        raise Unstageable("__iter__ returns something other than a generator or built-in iterator")
    return iterator


def cursor(iterable: Any) -> Cursor:
    """A cursor over what is left of `iterable`, which it uses up if that is an iterator."""
    if isinstance(found := _open(usable(iterable)), Cursor):
        return found
    if isinstance(found.source, Cursor):
        return Shifted(found.source, found.take())
    return _run_ahead(found)


def gather(iterable: Any, role: Hashable = "gathered") -> Mutable | Stored:
    """The items, one by one, in a new list."""
    for_each(iterable, partial(sites.append, items := sites.make_list((), role)), roll=True)
    return items


def _run_ahead(iterator: Iterator) -> Cursor:
    """All of a generator's items at once, which is the same unless it raises or anything writes."""
    heap, start = current().path.heap, current().checkpoint().serial
    with exceptions.barred():
        items = gather(iterator, ("ahead", iterator.site))

    families = [family.root() for family in heap.placement.families.values()]
    read = [(family, family.writes) for family in families if family.read_at > start]

    def require_unchanged(any_list: bool = False) -> None:
        """Once it has run, a list in memory may change that is nothing like those that it read."""
        written = [one for one in heap.written_since(start) if type(one) is not Iterator]
        for one in written:
            sites.move(one if one.type is list and not any_list else None, needed=False)
        is_stale = any(family.root().writes != writes for family, writes in read)
        if written or is_stale or heap.stored_since(start, counted=any_list):
            raise Unstageable("something is changed while a generator is zipped with other items")

    require_unchanged(any_list=True)
    return Checked(sites.cursor(items), require_unchanged)


def fold(iterable: Any, body: Body, state: State, stop: Stop = None, roll: bool = True) -> State:
    """Run `body` for each item, until `stop` holds after a turn."""

    def over(one: Any) -> State:
        if isinstance(one := _open(one), Cursor):
            return _pull(one, 0, body, state, stop, roll)[1:]
        if not isinstance(one.source, Cursor):
            one.take()
            return _push(one.source, body, state, stop)
        position, *final = _pull(one.source, one.take(), body, state, stop, roll)
        ended = Poison("an iterator is used after its end")
        current().path.heap.write(one, "position", ended if stop is None else position)
        return tuple(final)

    result: State = split(over, iterable)
    return result


def _pull(items: Cursor, first: Any, body: Body, state: State, stop: Stop, roll: bool) -> State:
    def turn(counted: State) -> tuple[Any, State]:
        index, state = counted[0], body(items.at(counted[0]), counted[1:])
        index = arithmetic.unchecked("+", index, 1)
        stopped = False if stop is None else stop(state)
        return logic.both(logic.negate(stopped), items.has(index)), (index, *state)

    return loops.loop(
        items.has(first), turn, (first, *state), items.bound(), roll and items.rolls()
    )


def _push(producer: Producer, body: Body, state: State, stop: Stop) -> State:
    tracer, box = current(), Mutable(tuple, {"state": state})

    def consume(exit: Exit) -> None:
        handlers = tracer.path.handlers

        def emit(item: Any) -> None:
            with exceptions.handled_by(handlers):
                tracer.path.heap.write(box, "state", state := body(item, box.get("state")))
                if stop is not None:
                    cond(stop(state), partial(exit, None))

        # In a generator StopIteration becomes RuntimeError, so no handler outside may see it.
        with exceptions.handled_by((*handlers, exceptions.Handler((StopIteration,), _refuse))):
            producer(emit)

    escapable("generator", consume)
    final: State = box.get("state")
    return final


def _refuse(error: Any) -> Any:
    raise Unstageable("StopIteration is raised inside a generator")


def for_each(iterable: Any, action: Callable[[Any], Any], roll: bool = False) -> None:
    def body(item: Any, state: State) -> State:
        action(item)
        return state

    fold(iterable, body, (), roll=roll)


def search(iterable: Any, test: Callable[[Any], Any]) -> Any:
    """Whether `test`, which gives a flag, holds for some item. It stops at the first."""
    return fold(iterable, lambda item, _: (test(item),), (False,), lambda state: state[0])[0]


def advance(iterator: Any, exhausted: Callable[[], Any]) -> Any:
    """`next(iterator)`, or `exhausted()`."""
    if type(iterator) is not Iterator:
        raise Unstageable("next takes an item from an outside iterator, which is an effect")
    found, item = fold(
        iterator, lambda item, _: (True, item), (False, UNSET), lambda _: True, False
    )
    return cond(found, lambda: item, exhausted)
