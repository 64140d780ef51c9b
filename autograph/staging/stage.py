"""Trace a function for given kinds of arguments."""

from collections.abc import Callable, Hashable, Mapping, Sequence
from typing import Any, NamedTuple, cast

from autograph_runtime.execute.keys import key_of
from autograph_runtime.execute.layout import Layout
from autograph_runtime.ir import Source
from autograph_runtime.recursion import deep_recursion
from autograph_runtime.trace import results
from autograph_runtime.trace.budget import Budget
from autograph_runtime.trace.by_hand import control_dependencies, identity
from autograph_runtime.trace.guards import Guards, Key, Reader
from autograph_runtime.trace.placement import Placement
from autograph_runtime.trace.signals import Retrace
from autograph_runtime.trace.tracer import LEFT, Tracer, current

from autograph.staging import call
from autograph.staging.arguments import Inputs
from autograph.staging.graph import Graph
from autograph.staging.protocol import regrouped

Argument = tuple[str, Layout]  # with a name for its inputs
CALLEE = "<function>"  # the keyword of an argument that is called in the function's place


class OutsideVariable(NamedTuple):
    """An outside variable whose numbers are inputs. `fit` appends them, if it has the layout."""

    read: Reader
    layout: Layout
    fit: Callable[[Any, list[Any]], bool]

    def numbers(self) -> list[Any] | None:
        found: list[Any] = []
        return found if self.fit(self.read(), found) else None


class Trace(NamedTuple):
    graph: Graph
    layout: Layout | None  # None if no lane can finish
    guards: Guards
    specialized: dict[int, Any]  # the uniform inputs that were taken as static, by position


def stage(
    function: Callable[..., Any],
    args: Sequence[Argument],
    kwargs: Mapping[str, Argument],
    uniforms: Sequence[Any] = (),
    *,
    hints: frozenset[Hashable] = frozenset(),
    volatile: frozenset[Hashable] = frozenset(),
    variables: Mapping[Key, OutsideVariable] | None = None,
    mask: bool = False,
    budget: Budget | None = None,
) -> Trace:
    """Trace `function`. Whatever it does that cannot be staged becomes a bail, not an error.

    `uniforms` are the present numbers of the arguments' uniform inputs. `hints` come from the
    causes of earlier bails, and `volatile` and `variables` from guards that kept failing. With
    `mask`, exceptions are traced far enough to know their class.
    """
    budget, placement = budget or Budget(), Placement()
    while True:
        options: dict[str, Any] = {"hints": hints, "volatile": volatile, "mask": mask}
        tracer = Tracer(Graph(), Graph.language, budget=budget, placement=placement, **options)
        try:
            return _attempt(tracer, function, args, kwargs, Inputs(uniforms), variables or {})
        except Retrace:
            placement.attempt += 1


@deep_recursion
def _attempt(
    tracer: Tracer,
    function: Callable[..., Any],
    args: Sequence[Argument],
    kwargs: Mapping[str, Argument],
    inputs: Inputs,
    variables: Mapping[Key, OutsideVariable],
) -> Trace:
    graph = cast(Graph, tracer.builder.graph)
    if (code := getattr(function, "__code__", None)) is not None:
        tracer.builder.origin = Source(code.co_filename, code.co_firstlineno)
    graph.traced = True

    def run() -> Layout:
        given = [inputs.value(layout, name) for name, layout in (*args, *kwargs.values())]
        for key, variable in variables.items():
            _open(key, variable)
        for symbol in graph.inputs:
            symbol.op.source = tracer.builder.origin
        positional, keywords = regrouped(given, kwargs)
        result = call(keywords.pop(CALLEE, function), *positional, **keywords)
        layout, graph.root.results = results.describe(graph, result)
        return layout

    tracer.push()
    try:
        layout = tracer.run(graph.root, run)
    finally:
        tracer.pop()
    graph.inputs += tracer.assumptions.outside_inputs.values()
    graph.root.operations[:0] = [symbol.op for symbol in tracer.assumptions.outside_inputs.values()]
    return Trace(
        graph, None if layout is LEFT else layout, tracer.assumptions.guards, inputs.specialized
    )


def _open(key: Key, variable: OutsideVariable) -> None:
    assumptions, inputs = current().assumptions, Inputs(variable.numbers() or ())
    assumptions.opened[key] = inputs.value(variable.layout, str(key[1]))
    assumptions.guards.variables[key] = variable.read
    static = [(at, key_of(number)) for at, number in inputs.specialized.items()]

    def fits() -> bool:
        numbers = variable.numbers()
        return numbers is not None and all(key_of(numbers[at]) == known for at, known in static)

    assumptions.guards.add_inputs(key, lambda: variable.numbers() or (), fits)


def call_in_graph(function: Callable[..., Any], /, *args: Any, **kwargs: Any) -> Any:
    """Add a call to a graph that is built by hand. Its result depends on all of its checks."""
    tracer = current()
    start = len(tracer.builder.block.operations)
    result = call(function, *args, **kwargs)
    with control_dependencies(tracer.builder.block.operations[start:]):
        return identity(result)
