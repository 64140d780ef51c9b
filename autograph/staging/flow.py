"""The staged forms of the operators in `autograph.ops`, under the same names."""

from collections.abc import Callable, Sequence
from functools import partial
from typing import Any

from autograph_runtime.trace import branches, logic, loops

from autograph.ops.control import next_state
from autograph.staging import calls, containers, cursors, errors, iteration, operators
from autograph.staging.calls import invoke
from autograph.staging.operators import operate, truth
from autograph.staging.scopes import assign, bound

__all__ = ["Assert", "Raise", "assign", "bound", "operate", "raise_from"]

Function = Callable[..., Any]

Assert, Raise, raise_from = errors.Assert, errors.Raise, errors.raise_from


def cond(pred: Any, true_fn: Function, false_fn: Function, args: Sequence[Any] = ()) -> Any:
    args = containers.spread(args)
    return branches.cond(
        truth(pred), partial(invoke, true_fn, args), partial(invoke, false_fn, args)
    )


def switch(arms: Any, default_fn: Function, args: Sequence[Any] = ()) -> Any:
    args = containers.spread(args)
    pairs = (
        (partial(_test, test), partial(invoke, arm, args)) for test, arm in containers.spread(arms)
    )
    return branches.ladder(pairs, partial(invoke, default_fn, args))


def _test(test_fn: Function, state: Sequence[Any] = ()) -> Any:
    return truth(invoke(test_fn, state))


def _next(returned: Any, state: tuple[Any, ...]) -> tuple[Any, ...]:
    if type(returned) is not tuple and calls.is_instance(returned, (list, tuple)) is True:
        returned = containers.spread(returned)
    return next_state(returned, state)


def while_loop(test_fn: Function, body_fn: Function, state: Sequence[Any]) -> Any:
    def turn(state: loops.State) -> tuple[Any, loops.State]:
        state = _next(invoke(body_fn, state), state)
        return _test(test_fn, state), state

    state = containers.spread(state)
    return loops.loop(_test(test_fn, state), turn, state)


def for_loop(iterable: Any, body_fn: Function, state: Any, stop: Function | None = None) -> Any:
    def body(item: Any, state: loops.State) -> loops.State:
        return _next(invoke(body_fn, (item, *state)), state)

    return iteration.fold(iterable, body, containers.spread(state), stop and partial(_test, stop))


def _first(wanted: bool, value: Any, rest: Sequence[Function]) -> Any:
    """The first operand whose truth is `wanted`, or else the last."""
    latest = [value]

    def test(operand: Function | None) -> Any:
        latest[0] = value if operand is None else invoke(operand, ())
        flag = truth(latest[0])
        return flag if wanted else logic.negate(flag)

    if not rest:
        return value
    arms = [(partial(test, operand), lambda: latest[0]) for operand in (None, *rest[:-1])]
    return branches.ladder(arms, partial(invoke, rest[-1], ()))


def and_(value: Any, *rest: Function) -> Any:
    return _first(False, value, rest)


def or_(value: Any, *rest: Function) -> Any:
    return _first(True, value, rest)


def all_(value: Any, *rest: Function) -> Any:
    if not rest:
        return truth(value)
    return branches.cond(truth(value), lambda: all_(invoke(rest[0], ()), *rest[1:]), lambda: False)


def any_(value: Any, *rest: Function) -> Any:
    if not rest:
        return truth(value)
    return branches.cond(truth(value), lambda: True, lambda: any_(invoke(rest[0], ()), *rest[1:]))


def list_of(size: Any, item_at: Function) -> Any:
    """A new list, for a call of Python that gives one."""
    items = iteration.Iterator(type(iter(())), cursors.Computed(size, item_at))
    return calls.call(list, items)


def not_(value: Any) -> Any:
    return logic.negate(truth(value))


def chain(left: Any, symbol: str, operand: Function, *links: Any) -> Any:
    right = invoke(operand, ())
    result = operators.compare(symbol, left, right)
    if not links:
        return result
    return branches.cond(truth(result), partial(chain, right, *links), lambda: result)
