"""Statements as functions."""

from collections.abc import Callable, Iterable, Sequence
from typing import Any

from autograph.ops.dispatch import stageable

Function = Callable[..., Any]


@stageable
def cond(pred: Any, true_fn: Function, false_fn: Function, args: Sequence[Any] = ()) -> Any:
    """Return `true_fn(*args)` where `pred` is true, and `false_fn(*args)` elsewhere."""
    return true_fn(*args) if pred else false_fn(*args)


@stageable
def switch(
    arms: Sequence[tuple[Function, Function]], default_fn: Function, args: Sequence[Any] = ()
) -> Any:
    """An `elif` ladder: call the arm of the first test that holds, or else the default."""
    for test_fn, arm_fn in arms:
        if test_fn():
            return arm_fn(*args)
    return default_fn(*args)


@stageable
def while_loop(test_fn: Function, body_fn: Function, state: Sequence[Any]) -> Any:
    """Replace `state` by `body_fn(*state)` for as long as `test_fn(*state)` holds."""
    state = tuple(state)
    while test_fn(*state):
        state = next_state(body_fn(*state), state)
    return state


@stageable
def for_loop(
    iterable: Iterable[Any], body_fn: Function, state: Sequence[Any], stop: Function | None = None
) -> Any:
    """Replace `state` by `body_fn(item, *state)` for each item, until `stop(*state)` holds."""
    state = tuple(state)
    for item in iterable:
        state = next_state(body_fn(item, *state), state)
        if stop is not None and stop(*state):
            break
    return state


def next_state(returned: Any, state: tuple[Any, ...]) -> tuple[Any, ...]:
    """What a loop's body returned, checked against the state that it was given."""
    if returned is None and not state:
        return ()
    if not isinstance(returned, tuple | list) or len(returned) != len(state):
        raise TypeError(f"a loop's body must return its next state, a tuple of {len(state)}")
    return tuple(returned)


@stageable
def Assert(condition: Any, message: Any = None) -> Any:
    """Raise AssertionError where `condition` is false. `message` may be a function that gives it.

    In a graph it returns the check's operation.
    """
    if not condition:
        if message is None:
            raise AssertionError
        raise AssertionError(message() if callable(message) else message)


@stageable
def Raise(exception: Any) -> Any:
    """Raise an exception, or the one that a function of no arguments gives."""
    raise exception() if callable(exception) else exception


@stageable
def raise_from(exception: Any, cause: Any) -> Any:
    raise exception from cause
