"""Trace a function for given kinds of arguments."""

from collections.abc import Callable, Hashable, Mapping, Sequence
from typing import Any, NamedTuple

from autograph_runtime.ir import Graph, Kind, Source
from autograph_runtime.recursion import deep_recursion
from autograph_runtime.trace import inputs, results, tables
from autograph_runtime.trace.arithmetic import NUMPY_TYPES
from autograph_runtime.trace.by_hand import control_dependencies, identity
from autograph_runtime.trace.guards import Guards
from autograph_runtime.trace.layout import Layout
from autograph_runtime.trace.tracer import LEFT, Tracer, current
from autograph_runtime.trace.values import Complex

from autograph.staging import arrays, call


class Trace(NamedTuple):
    graph: Graph
    layout: Layout | None  # None if no lane can finish
    guards: Guards
    specialized: dict[str, Any]  # the uniform arguments that were taken as static


def stage(
    function: Callable[..., Any],
    args: Sequence[Any],
    kwargs: Mapping[str, Any],
    *,
    hints: frozenset[Hashable] = frozenset(),
    volatile: frozenset[Hashable] = frozenset(),
    mask: bool = False,
) -> Trace:
    """Trace `function`. Whatever it does that cannot be staged becomes a bail, not an error.

    An argument is a plain object or one of `autograph_runtime.trace.inputs`. `hints` come from the
    causes of earlier bails, and `volatile` from guards that kept failing. With `mask`, exceptions
    are traced far enough to know their class.
    """
    tracer = Tracer(graph := Graph(), hints=hints, volatile=volatile, mask=mask)
    if (code := getattr(function, "__code__", None)) is not None:
        tracer.origin = Source(code.co_filename, code.co_firstlineno)
    graph.traced = True
    specialized: dict[str, Any] = {}

    def run() -> Layout:
        given = [_argument(tracer, arg, specialized) for arg in (*args, *kwargs.values())]
        for symbol in graph.inputs:
            symbol.op.source = tracer.origin
        keywords = dict(zip(kwargs, given[len(args) :], strict=True))
        layout, graph.root.results = results.describe(
            graph, call(function, *given[: len(args)], **keywords)
        )
        return layout

    tracer.push()
    try:
        with deep_recursion():
            layout = tracer.run(graph.root, run)
    finally:
        tracer.pop()
    graph.inputs += tracer.outside_inputs.values()
    graph.root.operations[:0] = [symbol.op for symbol in tracer.outside_inputs.values()]
    return Trace(graph, None if layout is LEFT else layout, tracer.guards, specialized)


def call_in_graph(function: Callable[..., Any], /, *args: Any, **kwargs: Any) -> Any:
    """Add a call to a graph that is built by hand. Its result depends on all of its checks."""
    tracer = current()
    start = len(tracer.block.operations)
    result = call(function, *args, **kwargs)
    with control_dependencies(tracer.block.operations[start:]):
        return identity(result)


def _argument(tracer: Tracer, given: Any, specialized: dict[str, Any]) -> Any:
    """What the function receives for an argument."""
    cls = type(given)
    if cls is inputs.Varying:
        symbol = tracer.input(given.name, given.type, "varying")
        symbol.sample = given.sample
        return symbol
    if cls is inputs.Uniform:
        symbol = tracer.input(given.name, type(given.value), "uniform")
        if ("static", given.name) not in tracer.hints:
            return symbol
        return specialized.setdefault(given.name, given.value)
    if cls is inputs.Pair:
        return Complex(complex, *(tracer.input(given.name, float, "varying") for _ in range(2)))
    if cls is inputs.Coded:
        codes = tracer.input(given.name, int, "varying")
        return tables.pick(given.categories, codes) if given.categories else None
    if cls is inputs.Tagged:
        tag = tracer.input(given.name, int, "varying")
        options = [_argument(tracer, option, specialized) for option in given.alternatives]
        return tables.pick(options, tag)
    if cls is inputs.Rows:
        table, offset = (
            tracer.input(given.name, given.type, "table"),
            tracer.input(given.name, int, "varying"),
        )
        return arrays.window(table, NUMPY_TYPES[Kind.of(given.type)], (given.length,), offset)
    return given
