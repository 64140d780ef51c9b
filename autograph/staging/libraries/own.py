"""autograph's own functions, which traced code may call: they know about tracing."""

from collections.abc import Callable
from typing import Any

from autograph_runtime.trace import by_hand
from autograph_runtime.trace.active import executing_eagerly
from autograph_runtime.trace.values import Mutable, Poison

from autograph import ops, status
from autograph.staging import calls, containers
from autograph.staging.protocol import Overloads


def _name_scope(name: Any, default_name: Any = None, values: Any = ()) -> calls.OwnManager:
    return calls.OwnManager(by_hand.name_scope(name, default_name))


def _control_dependencies(ops: Any) -> calls.OwnManager:
    waited_for = None if ops is None else containers.spread(ops)
    return calls.OwnManager(by_hand.control_dependencies(waited_for))


def _control_status_ctx() -> Mutable:
    """A stand-in, since the real one is new on every call."""
    fields: dict[Any, Any] = {
        "status": status.control_status_ctx().status,
        "options": Poison("the options of the status context are read"),
    }
    return Mutable(status.ControlStatusCtx, fields, frozen=True)


_DIRECT: list[Callable[..., Any]] = [
    *(function for name in ops.__all__ if callable(function := getattr(ops, name))),
    by_hand.identity,
    executing_eagerly,
    status.ControlStatusCtx,
    status.NullCtx,
]

OVERLOADS: Overloads = {
    **{function: function for function in _DIRECT},
    by_hand.name_scope: _name_scope,
    by_hand.control_dependencies: _control_dependencies,
    status.control_status_ctx: _control_status_ctx,
}
