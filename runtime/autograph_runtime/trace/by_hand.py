"""The functions with which people build graphs themselves."""

import re
from collections.abc import Iterable, Iterator
from contextlib import contextmanager
from typing import Any

from autograph_runtime.errors import InvalidContextError
from autograph_runtime.ir import Operation, Value, opcodes
from autograph_runtime.ir.nodes import misplaced
from autograph_runtime.trace.active import active
from autograph_runtime.trace.graph import Graph
from autograph_runtime.trace.shapes import shape_of
from autograph_runtime.trace.tracer import Tracer
from autograph_runtime.trace.values import MODELS, Symbol, is_number, is_tuple, type_of

_NAME = re.compile(r"[^/\s]+(/[^/\s]+)*/?")


def _checked(name: Any) -> str:
    if not isinstance(name, str) or not _NAME.fullmatch(name):
        raise ValueError(f"{name!r} is not a name: use words without spaces, joined by /")
    return name


def placeholder(dtype: type, name: str | None = None) -> Any:
    """An input of the current graph: one `bool`, `int` or `float` for each element."""
    tracer = active.get()
    if tracer is None or not tracer.policy.literal or tracer.builder.block.op is not None:
        raise InvalidContextError("a placeholder belongs at the top of a `with Graph():` block")
    if dtype not in (bool, int, float):
        raise TypeError(f"a placeholder's type is bool, int or float, not {dtype!r}")
    return tracer.builder.input(_checked("Placeholder" if name is None else name), dtype, "varying")


def identity(value: Any, name: str | None = None) -> Any:
    """`value` again, through a new operation, which takes on the current control dependencies."""
    tracer = active.get()
    if tracer is None:
        return value

    def copy(scalar: Any) -> Any:
        claimed = "" if name is None else tracer.builder.claim(_checked(name))
        return tracer.builder.emit(opcodes.Identity, [scalar], type_of(scalar), name=claimed)

    if is_number(value):
        return copy(value)
    if not is_tuple(value) and not isinstance(value, MODELS) or not tracer.policy.literal:
        return value
    shape = shape_of([value], lambda part: not is_tuple(part) and not isinstance(part, MODELS))
    scalars = shape.flatten(value)
    return shape.build(copy(s) if type(s) is Symbol else s for s in scalars)


@contextmanager
def name_scope(
    name: str | None, default_name: str | None = None, values: Iterable[Any] = ()
) -> Iterator[str]:
    """Put the operations made inside under `name`, or else `default_name`, and yield the prefix.

    A name that ends in "/" is entered as it is, and "" is the top. The graph is that of `values`.
    """
    chosen = default_name if name is None else name
    if chosen is None:
        raise ValueError("name_scope needs a name or a default_name")
    graph, tracer = _graph_of(values), active.get()
    if graph is not None and (tracer is None or tracer.builder.graph is not graph):
        with graph, name_scope(chosen) as scope:
            yield scope
    elif tracer is None:
        yield ""
    else:
        saved, tracer.builder.scope = tracer.builder.scope, _enter(tracer, chosen)
        try:
            yield tracer.builder.scope
        finally:
            tracer.builder.scope = saved


def _enter(tracer: Tracer, name: str) -> str:
    if name == "" or _checked(name).endswith("/"):
        return name
    return tracer.builder.claim(name) + "/"


def _graph_of(values: Iterable[Any]) -> Graph | None:
    ops = [v.op if isinstance(v, Value) else v for v in values if isinstance(v, Value | Operation)]
    for op in ops:
        if op.graph is not ops[0].graph:
            raise misplaced(op, f"a scope around {ops[0].name}", ops[0].graph)
    return graph if ops and isinstance(graph := ops[0].graph, Graph) else None


@contextmanager
def control_dependencies(ops: Iterable[Any] | None) -> Iterator[None]:
    """Make the operations built inside wait for `ops`. None clears those of enclosing blocks."""
    tracer = active.get()
    if tracer is None:
        yield
        return
    added = []
    for item in ops or ():
        if item is None:  # a check on plain values, which has run already
            continue
        op = item.op if isinstance(item, Value) else item
        if not isinstance(op, Operation):
            raise TypeError(f"a control input is an Operation or a value, not {type(op).__name__}")
        if op.block is not None and not tracer.builder.block.sees(op.block):
            raise misplaced(op, "control_dependencies", tracer.builder.graph)
        added.append(op)
    saved = tracer.builder.control_inputs
    tracer.builder.control_inputs = () if ops is None else tuple(dict.fromkeys([*saved, *added]))
    try:
        yield
    finally:
        tracer.builder.control_inputs = saved
