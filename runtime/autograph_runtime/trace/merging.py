"""Merge the results and the writes of several paths into the outputs of one operation."""

from collections.abc import Callable
from functools import partial
from typing import Any

from autograph_runtime.ir import Operation, opcodes
from autograph_runtime.trace import logic
from autograph_runtime.trace.active import UNSET
from autograph_runtime.trace.joins import Edge
from autograph_runtime.trace.shapes import Lasting, always, older_than, shape_of
from autograph_runtime.trace.signals import Leave
from autograph_runtime.trace.tracer import current
from autograph_runtime.trace.values import ITEMS, Choice, Symbol, is_number, is_tuple, same

_FEW_LENGTHS = 4  # that a container in variables may have: each use is traced for each


def settle(value: Any) -> Any:
    """`value`, simplified by what the current path has tested."""
    cls = type(value)
    if cls is Symbol:
        return logic.known(value) if value.type is bool else value
    if cls is tuple:
        settled = tuple(map(settle, value))
        return value if all(a is b for a, b in zip(settled, value, strict=True)) else settled
    if cls is not Choice:
        return value
    cases = [(logic.known(flag), option) for flag, option in value.cases]
    cases = [c for c in cases if c[0] is True] or [c for c in cases if c[0] is not False]
    if len(cases) == len(value.cases) or not cases:
        return value
    return cases[0][1] if len(cases) == 1 else Choice(cases, value.as_float, value.exact)


def merge(op: Operation, edges: list[Edge], started: int) -> Any:
    """Place a Cond or Scope, and return the value that its edges bring. Their writes are undone."""
    tracer = current()
    tracer.builder.place(op)
    tracer.builder.joins.edges[op] = edges
    if not edges:
        raise Leave
    fields = [*{field: None for edge in edges for field in edge.changes}]
    rows = [(edge.value, *(_written(edge, *field) for field in fields)) for edge in edges]
    lasting = partial(_needs_no_output, older_than(started)) if tracer.policy.literal else always
    shapes = [shape_of(column, lasting) for column in zip(*rows, strict=True)]
    types = [cls for shape in shapes for cls in shape.types]
    tracer.budget.spent += len(types) * len(edges) // 4  # wide merges cost more than they emit

    def flatten(row: tuple[Any, ...]) -> list[Any]:
        return [s for shape, item in zip(shapes, row, strict=True) for s in shape.flatten(item)]

    flat = [_at(edge, flatten, row) for edge, row in zip(edges, rows, strict=True)] if types else []
    outputs: dict[Any, Any] = {}  # equal columns share an output, so that facts hold for both

    def output(cls: type, column: tuple[Any, ...]) -> Any:
        key = (cls, *(s if type(s) is bool else id(s) for s in column))
        if key not in outputs:
            outputs[key] = _output(op, edges, cls, column)
        return outputs[key]

    scalars = iter([*map(output, types, zip(*flat, strict=True))])
    value, *contents = [shape.build(scalars) for shape in shapes]
    for (holder, key), content in zip(fields, contents, strict=True):
        if key is ITEMS and type(content) is Choice and len(content.cases) > _FEW_LENGTHS:
            tracer.path.heap.placement.move(holder.sites)
        tracer.path.heap.write(holder, key, content)
    return value


def _needs_no_output(is_older: Lasting, value: Any) -> bool:
    """By hand nothing is exported later, and only using an output makes the arms' checks run."""
    return is_older(value) and not (is_number(value) or is_tuple(value) or type(value) is Choice)


def _written(edge: Edge, holder: Any, key: Any) -> Any:
    if (holder, key) in edge.changes:
        return edge.changes[holder, key]
    return holder.get(key) if holder.serial < edge.serial else UNSET


def _at(edge: Edge, code: Callable[[Any], list[Any]], argument: Any) -> list[Any]:
    """Run `code` at the end of a path that has already been traced."""
    tracer = current()
    saved, tracer.builder.block = tracer.builder.block, edge.block
    tracer.builder.merging = True
    if edge.exit:
        edge.block.operations.pop()
    try:
        return code(argument)
    finally:
        if edge.exit:
            edge.block.operations.append(edge.exit)
        tracer.builder.block, tracer.builder.merging = saved, False


def _output(op: Operation, edges: list[Edge], cls: type, column: tuple[Any, ...]) -> Any:
    tracer = current()
    given = [scalar for scalar in column if scalar is not UNSET] or [UNSET]
    if not tracer.policy.literal:
        if all(same(scalar, given[0]) for scalar in given):
            return given[0]
        if op.type is opcodes.Cond and len(op.blocks) == 2 and all(type(s) is bool for s in column):
            return op.inputs[0] if column[0] else logic.negate(op.inputs[0])
        # Reusing the flags of a case split keeps its result tied to the choice that it came from.
        if all(type(s) is bool for s in given) and all(e.flag is not None for e in edges):
            return logic.either(*(e.flag for e, s in zip(edges, column, strict=True) if s is True))
    for edge, scalar in zip(edges, column, strict=True):
        edge.add_result(
            _at(edge, lambda item: [tracer.builder.value(item, op.name, cls)], scalar)[0]
        )
    op.outputs.append(output := Symbol(op, cls))
    return output
