"""More of `itertools`: what keeps a state, or goes over its input several times."""

import itertools
import operator
from collections.abc import Callable
from functools import partial
from types import FunctionType
from typing import Any

from autograph_runtime.trace import exceptions, logic, loops
from autograph_runtime.trace.active import UNSET
from autograph_runtime.trace.branches import bail_where, cond, split, usable
from autograph_runtime.trace.forcing import static_hints
from autograph_runtime.trace.hints import Spreads
from autograph_runtime.trace.plain import is_atom_type
from autograph_runtime.trace.signals import Unstageable, current_source
from autograph_runtime.trace.stored import Stored
from autograph_runtime.trace.tracer import current
from autograph_runtime.trace.values import ITEMS, Choice, Mutable, is_tuple, type_of

from autograph.converter.analysis.syntax import AG, ST
from autograph.prelude import lists as prelude
from autograph.staging import calls, containers, cursors, items, iteration, operators, registry
from autograph.staging.iteration import Iterator
from autograph.staging.protocol import Overloads, by_cases
from autograph.staging.types import lists

Emit = Callable[[Any], Any]
Indexes = tuple[Any, ...]

_MOST_NESTED = 8  # loops, one for each item of a tuple
_SPREADS = "* spreads a number of items that varies"


def call_on_items(function: Any, iterable: Any) -> Any:
    """`function(*iterable)`. Some functions can do without knowing how many items there are."""
    if function is zip or function is itertools.chain:
        iterable = lists.collect_list(iterable)
    if type(iterable) is not Stored or not (function is zip or function is itertools.chain):
        return _call_for_each_length(function, iterable)
    if function is itertools.chain:
        return _chain(function, iterable)
    sequences = (tuple, list, str)
    iterable.each(
        lambda _, row: bail_where(
            logic.negate(calls.is_instance(row, sequences)),
            "zip is given a varying number of iterators",
        )
    )
    return calls.call(prelude.transposed, iterable)


def _call_for_each_length(function: Any, iterable: Any) -> Any:
    """The call is traced only for the numbers of items that lanes have turned out to have."""
    found = iterable if type(iterable) is tuple else usable(containers.all_items(iterable))
    if type(found) is not Choice:
        return calls.call(function, *found)
    if hints := static_hints(found):
        raise Unstageable(_SPREADS, hints)

    def call(args: tuple[Any, ...]) -> Any:
        if not current().provides_for(hint := Spreads(current_source(), len(args))):
            raise Unstageable(_SPREADS, [hint])
        return calls.call(function, *args)

    return split(call, found)


def _accumulate(iterable: Any, func: Any = None, *, initial: Any = None) -> Any:
    source = iteration.iterate(iterable)

    def body(emit: Emit, item: Any, state: loops.State) -> loops.State:
        started, total = state
        step = partial(calls.call, operator.add if func is None else func, total, item)
        emit(total := cond(started, step, lambda: item))
        return True, total

    def produce(emit: Emit) -> None:
        if initial is not None:
            emit(initial)
        first = (False, UNSET) if initial is None else (True, initial)
        iteration.fold(source, partial(body, emit), first)

    return Iterator(itertools.accumulate, produce)


def _tuples(cls: type, pools: list[Any], first: Callable[[Indexes], Any], repeats: bool) -> Any:
    """An item from each pool, in nested loops. `first` says where a loop starts."""

    def nest(emit: Emit, chosen: Indexes) -> None:
        def turn(index: Any) -> None:
            is_new = repeats or logic.both(*(index != other for other in chosen))
            cond(is_new, partial(nest, emit, (*chosen, index)))

        if len(chosen) == len(pools):
            emit(tuple(map(items.get_item, pools, chosen)))
        else:
            indexes = calls.call(range, first(chosen), items.length(pools[len(chosen)]))
            iteration.for_each(indexes, turn, roll=True)

    if len(pools) > _MOST_NESTED:
        raise Unstageable(f"{cls.__name__} gives tuples of more than {_MOST_NESTED} items")
    return Iterator(cls, partial(nest, chosen=()))


def _is_count(value: Any) -> bool:
    return type(value) is int and 0 <= value < 2**16


def _product(*iterables: Any, repeat: Any = 1) -> Any:
    if not _is_count(repeat) or not repeat:
        return NotImplemented
    pools = [calls.call(tuple, iterable) for iterable in iterables]
    return _tuples(itertools.product, pools * repeat, lambda _: 0, True)


def _choices(cls: type, gap: int, iterable: Any, r: Any) -> Any:
    if not _is_count(r):
        return NotImplemented
    pools = [calls.call(tuple, iterable)] * r
    return _tuples(cls, pools, lambda chosen: chosen[-1] + gap if chosen else 0, True)


def _permutations(iterable: Any, r: Any = None) -> Any:
    pool = calls.call(tuple, iterable)
    if not _is_count(r := items.length(pool) if r is None else r):
        raise Unstageable("the length of a permutation varies")
    return _tuples(itertools.permutations, [pool] * r, lambda _: 0, False)


def _chain(cls: Any, iterables: Any, /) -> Any:
    source = iteration.iterate(iterables)

    def produce(emit: Emit) -> None:
        iteration.for_each(source, lambda one: iteration.for_each(one, emit, roll=True), roll=True)

    return Iterator(cls, produce) if cls is itertools.chain else NotImplemented


def _repeat(item: Any, times: Any = UNSET, /) -> Any:
    if times is UNSET:
        return Iterator(itertools.repeat, cursors.Endless(lambda _: item))
    if type_of(times) is not int:
        return NotImplemented
    size = items.length(calls.call(range, times))
    return Iterator(itertools.repeat, cursors.Computed(size, lambda _: item))


def _star_map(function: Any, iterable: Any, /) -> Any:
    source = iteration.iterate(iterable)

    def produce(emit: Emit) -> None:
        def apply(row: Any) -> None:
            emit(calls.call(function, *containers.spread(row)))

        iteration.for_each(source, apply, roll=True)

    return Iterator(itertools.starmap, produce)


def _zip_longest(*iterables: Any, fillvalue: Any = None) -> Any:
    """Of sequences, since one iterator may be given twice."""
    if not iterables or any(type_of(x) not in (str, tuple, list, range) for x in iterables):
        return NotImplemented
    sources, checks = [*map(iteration.cursor, iterables)], [*map(_watch, iterables)]

    def row(index: Any) -> tuple[Any, ...]:
        return tuple(cond(s.has(index), partial(s.at, index), lambda: fillvalue) for s in sources)

    def require_fixed() -> None:
        if not all(is_fixed() for is_fixed in checks):
            raise Unstageable("a list is changed while it is zipped with longer ones")

    longest = calls.call(max, 0, *(source.length() for source in sources))
    return Iterator(
        itertools.zip_longest, cursors.Checked(cursors.Computed(longest, row), require_fixed)
    )


def _take_while(predicate: Any, iterable: Any, /) -> Any:
    source = iteration.iterate(iterable)

    def body(emit: Emit, item: Any, state: loops.State) -> loops.State:
        cond(holds := operators.truth(calls.call(predicate, item)), partial(emit, item))
        return (logic.negate(holds),)

    def produce(emit: Emit) -> None:
        iteration.fold(source, partial(body, emit), (False,), operator.itemgetter(0))

    return Iterator(itertools.takewhile, produce)


def _group_by(iterable: Any, key: Any = None) -> Any:
    """A whole group is found before it is given, so nothing may change what that reads."""
    if type_of(iterable) not in (str, tuple, list, range):
        return NotImplemented
    source, is_fixed = iteration.cursor(iterable), _watch(iterable)

    def key_at(index: Any) -> Any:
        return source.at(index) if key is None else calls.call(key, source.at(index))

    def turn(emit: Emit, state: loops.State) -> tuple[Any, loops.State]:
        def goes_on(index: Any) -> Any:
            return cond(source.has(index), lambda: operators.matches(name, key_at(index)), bool)

        (start,) = state
        with exceptions.barred():
            name = key_at(start)
            (stop,) = loops.loop(
                goes_on(start + 1), lambda at: (goes_on(at[0] + 1), (at[0] + 1,)), (start + 1,)
            )
        group = Iterator(_Group, cursors.Computed(stop - start, lambda i: source.at(start + i)))
        heap, before = current().path.heap, current().checkpoint().serial
        emit((name, group))
        group.spend()
        written = [one for one in heap.written_since(before) if one.type not in (_Group, tuple)]
        may_differ = (written or heap.stored_since(before)) and _may_change((key, source.at(start)))
        if may_differ or not is_fixed():
            raise Unstageable("a list is changed while its items are grouped")
        return source.has(stop), (stop,)

    return Iterator(
        itertools.groupby, lambda emit: loops.loop(source.has(0), partial(turn, emit), (0,))
    )


def _may_change(value: Any) -> bool:
    """Whether traced code could change this, or what it reads if it is a function."""
    if type(value) is FunctionType:
        free = {*value.__code__.co_freevars} - {AG, ST}
        return bool(free or value.__defaults__ or value.__kwdefaults__)
    if type(value) is Choice or is_tuple(value):
        return any(map(_may_change, value if is_tuple(value) else value.cases))
    if type(value) is Mutable:
        return not value.frozen or _may_change(tuple(value.fields.values()))
    return not (is_atom_type(type_of(value)) or registry.is_pure(value))


def _watch(sequence: Any) -> Callable[[], bool]:
    """A test that no code traced since has written to it."""
    if type(sequence) is Stored:
        family, writes = sequence.family, sequence.family.writes
        return lambda: sequence.family is family and family.writes == writes
    before = sequence.get(ITEMS) if type(sequence) is Mutable else None
    return lambda: before is None or sequence.get(ITEMS) is before


_Group = type(next(itertools.groupby("a"))[1])

OVERLOADS: Overloads = {
    itertools.accumulate: lambda *args, initial=None, **kwargs: split(
        lambda one: _accumulate(*args, initial=one, **kwargs), initial
    ),
    itertools.product: _product,
    itertools.combinations: partial(_choices, itertools.combinations, 1),
    itertools.combinations_with_replacement: partial(
        _choices, itertools.combinations_with_replacement, 0
    ),
    itertools.permutations: _permutations,
    vars(itertools.chain)["from_iterable"]: _chain,
    itertools.repeat: by_cases(_repeat),
    itertools.starmap: _star_map,
    itertools.zip_longest: by_cases(_zip_longest),
    itertools.takewhile: _take_while,
    itertools.groupby: by_cases(_group_by),
}
