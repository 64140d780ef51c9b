"""Runs a graph that was built by hand: only what the outputs need, and with no replay."""

from collections.abc import Iterable, Iterator, Mapping
from math import prod
from typing import Any

import numpy as np

from autograph_runtime.errors import AutographError, FallbackError, an_instance
from autograph_runtime.execute.context import get_global_context
from autograph_runtime.execute.elements import Elements, Where, broadcast
from autograph_runtime.execute.executable import Executable, Job
from autograph_runtime.execute.forms import form_of
from autograph_runtime.execute.notes import element_note
from autograph_runtime.execute.results import Results
from autograph_runtime.execute.sweep import Sweep
from autograph_runtime.execute.tile import Bails
from autograph_runtime.ir import Block, Cause, Graph, Kind, Operation, Value, opcodes
from autograph_runtime.ir.kinds import INT_MAX
from autograph_runtime.ir.nodes import misplaced
from autograph_runtime.trace.active import active
from autograph_runtime.trace.results import describe

_ACCEPTED = {Kind.BOOL: "b", Kind.INT: "biu", Kind.FLOAT: "biuf"}  # NumPy's kinds of dtype


def run_graph(graph: Graph, outputs: Any, feeds: Mapping[Any, Any]) -> Any:
    """An array for each value in `outputs`, and None for each operation."""
    wanted = list(_flatten(outputs))
    for output in wanted:
        _check_visible(graph, output)
    layout, values = describe(graph, tuple(x for x in wanted if not isinstance(x, Operation)))
    for value in values:
        _check_visible(graph, value)
    roots = [*(x for x in wanted if isinstance(x, Operation)), *(value.op for value in values)]
    if graph.traced:
        roots += graph.root.operations

    part = Graph()
    part.root.operations = _needed(graph.root, roots)
    part.root.results = values
    part.inputs = [op.outputs[0] for op in part.root.operations if op.type is opcodes.Placeholder]
    fed = _Feeds(graph, part, feeds)

    context, executable = get_global_context(), Executable(part, layout)
    results = Results(size := prod(fed.shape))
    token = active.set(None)  # inside `with graph:`, errors and mapped calls are still eager
    try:
        if size:
            job = Job(executable, context.program(executable, context.options), fed, results)
            Sweep(job, fed, context, context.options.threads, ()).run(0, size)
        else:
            results.declare(layout, results.root)
    finally:
        active.reset(token)
    return _arrange(outputs, iter(results.finish(results.root, fed.shape)))


class _Feeds:
    """The source of the program's inputs, and the handler that raises for the first bail."""

    def __init__(self, graph: Graph, part: Graph, feeds: Mapping[Any, Any]) -> None:
        if not isinstance(feeds, Mapping):
            raise TypeError(f"feeds map placeholders to arrays; got {an_instance(type(feeds))}")
        arrays = {id(key): _fed_array(graph, key, array) for key, array in feeds.items()}
        if unfed := [value.op.name for value in part.inputs if id(value) not in arrays]:
            raise ValueError(f"the outputs need a feed for the placeholder {', '.join(unfed)}")
        self.shape = broadcast([array.shape for array in arrays.values()])
        self._part = part
        self._columns = [(value, Elements(arrays[id(value)], self.shape)) for value in part.inputs]

    def inputs(self, where: Where, memory: Any = None) -> list[Any]:
        return [elements.cast(where, value.kind.dtype) for value, elements in self._columns]

    def withheld(self, where: slice) -> list[tuple[np.ndarray, Cause]]:
        return []

    def settle(self, bails: Bails) -> None:
        position, cause = min(((int(at.min()), cause) for at, cause in bails), key=lambda b: b[0])
        error = self._error(cause)
        names = [value.op.name for value in self._part.inputs]
        items = [column.item() for column in self.inputs(slice(position, position + 1))]
        error.add_note(element_note(position, self.shape, zip(names, items, strict=True)))
        if cause.source:
            error.add_note(f"in the operation made at {cause.source}")
        raise error

    def reached(self, position: int) -> None:
        pass

    def _error(self, cause: Cause) -> BaseException:
        if cause.internal:
            return AutographError(f"internal fault in autograph: {cause.reason}")
        op = next((op for op in self._part.operations if op.attrs.get("cause") is cause), None)
        if op and "error" in op.attrs:
            error: BaseException = op.attrs["error"]()
            return error
        if op and op.type is opcodes.Assert:
            return AssertionError()
        if op and not cause.exception:
            return FallbackError(f"a graph has no original function to replay: {cause.reason}")
        return (cause.exception or OverflowError)(cause.reason)


def _fed_array(graph: Graph, key: Any, given: Any) -> np.ndarray:
    if not isinstance(key, Value) or key.op.type is not opcodes.Placeholder:
        what = key.op.name if isinstance(key, Value) else repr(key)
        raise TypeError(f"only a placeholder can be fed, not {what}")
    _check_visible(graph, key)
    array, name = np.asarray(given), key.op.name
    if key.op.attrs["mode"] != "varying" or key.kind not in _ACCEPTED:
        raise TypeError(f"{name} is not one number for each element, so it cannot be fed")
    if np.ma.is_masked(given):
        raise ValueError(f"the feed for {name} has masked elements; fill or drop them")
    if array.size and array.dtype.kind not in _ACCEPTED[key.kind]:
        raise TypeError(f"the {key.type.__name__} placeholder {name} cannot be fed {array.dtype}")
    if key.kind is Kind.INT and array.dtype.kind == "u" and array.max(initial=0) > INT_MAX:
        raise OverflowError(f"the feed for {name} does not fit in int64")
    return array


def _check_visible(graph: Graph, output: Any) -> None:
    if isinstance(output, Value | Operation) and output.block not in (None, graph.root):
        op = output.op if isinstance(output, Value) else output
        raise misplaced(op, "Graph.run", graph)


def _needed(block: Block, roots: Iterable[Operation]) -> list[Operation]:
    """The operations of `block` that `roots` need: in program order, but each after its inputs."""
    rank = {op: i for i, op in enumerate(block.operations)}

    def waits(op: Operation) -> list[Operation]:
        needs = {_ancestor_in(block, need) for inner in op.walk() for need in inner.dependencies()}
        return sorted((need for need in needs if need and need is not op), key=rank.__getitem__)

    inputs: dict[Operation, list[Operation]] = {}
    pending = [op for op in roots if op in rank]
    while pending:
        if (op := pending.pop()) not in inputs:
            inputs[op] = waits(op)
            pending += inputs[op]

    ordered: dict[Operation, None] = {}
    entered = set()
    pending = sorted(inputs, key=rank.__getitem__, reverse=True)
    while pending:
        if (op := pending[-1]) in entered:
            ordered[pending.pop()] = None
        else:
            entered.add(op)
            pending += [need for need in reversed(inputs[op]) if need not in entered]

    for op in ordered:
        for inner in op.blocks:  # all of it runs, but control inputs may ask for another order
            if any(nested.control_inputs for nested in inner.walk()):
                inner.operations[:] = _needed(inner, inner.operations)
    return list(ordered)


def _ancestor_in(block: Block, op: Operation | None) -> Operation | None:
    """The operation of `block` that is `op` or holds it."""
    while op and op.block is not block:
        op = op.block.op if op.block else None
    return op


def _flatten(outputs: Any) -> Iterator[Any]:
    if isinstance(outputs, tuple | list):
        for output in outputs:
            yield from _flatten(output)
    else:
        yield outputs


def _arrange(outputs: Any, arrays: Iterator[Any]) -> Any:
    if isinstance(outputs, tuple | list):
        return form_of(outputs).build([_arrange(output, arrays) for output in outputs])
    return None if isinstance(outputs, Operation) else next(arrays)
