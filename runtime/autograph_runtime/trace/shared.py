"""Calls of autograph's own definitions, which are traced once for each signature in the process.

Such a function reads nothing that can change, so its sub-graph needs no guards, and any graph may
take a copy.
"""

import itertools
from collections.abc import Hashable
from functools import partial
from types import FunctionType
from typing import Any, NamedTuple

from autograph_runtime.execute.keys import Identity
from autograph_runtime.ir import Block, Graph, Operation, opcodes
from autograph_runtime.trace import exceptions, subgraphs
from autograph_runtime.trace.branches import cond, only, where
from autograph_runtime.trace.merging import settle
from autograph_runtime.trace.placement import Placement
from autograph_runtime.trace.plain import is_atom, is_atom_type
from autograph_runtime.trace.shapes import Shape, flatten, never, shape_of
from autograph_runtime.trace.signals import Retrace, is_our_definition, is_ours
from autograph_runtime.trace.tracer import LEFT, Tracer, current
from autograph_runtime.trace.values import (
    Choice,
    Compound,
    Mutable,
    Struct,
    Symbol,
    any_of,
    is_tuple,
)
from autograph_runtime.transforms.optimize.copy_graph import copy_operation

_MOST_KEPT = 1024
_CALL_STEPS = 200  # as long as a typical definition takes to inline, optimise and compile


class _Definition(NamedTuple):
    op: Operation
    gives: Shape  # of the result and the exception
    hints: frozenset[Hashable]  # that it asks for


class _Unshareable(Exception):
    pass


_definitions: dict[Hashable, _Definition | None] = {}  # threads may race: the worst is a retrace
_numbers = itertools.count()


def invoke(function: object, name: str, body: subgraphs.Body, arguments: Any) -> Any:
    """`subgraphs.call`, which this leaves a call to if its arguments or result cannot be shared."""
    tracer, inputs = current(), list[Symbol]()
    definition = None
    if tracer.policy.shares:
        caught = exceptions.awaited()
        try:
            key = function, _signature(arguments, inputs), caught, tracer.assumptions.mask
        except _Unshareable:
            inputs = []
        if inputs:
            definition = _find(key, partial(_define, function, name, body, arguments, caught))
    if definition is None:
        return subgraphs.call(function, name, body, arguments)
    return _emit(definition, inputs)


def _signature(value: Any, inputs: list[Symbol]) -> Hashable:
    """What is static about a value. Its symbols are added to `inputs`."""
    cls: Any = type(value)
    if cls is Symbol:
        inputs.append(value)
        return Symbol, value.type
    if (cls is Struct or cls is Compound) and _is_closed(value.type):
        return cls, value.type, value.label, _signature(value.parts, inputs)
    if is_tuple(value) and _is_closed(cls):
        return cls, *(_signature(part, inputs) for part in value)
    if cls in (bool, int, float, str, bytes, range):
        return cls, repr(value)
    if _is_fixed(value):
        return Identity(value)
    raise _Unshareable


def _is_closed(cls: type) -> bool:
    """Whether a class has no methods of the user's."""
    return cls in (tuple, dict, slice) or is_atom_type(cls) or is_our_definition(cls)


def _is_fixed(value: Any) -> bool:
    """Whether an object never changes, and leads to none of the user's code or data."""
    if type(value) is type:
        return _is_closed(value)
    if not is_ours(value):
        return is_atom(value)
    if type(value) is FunctionType:  # one that another made, or that wraps one, holds anything
        return "<locals>" not in value.__code__.co_qualname and not vars(value)
    return vars(type(value)).get("is_constant") is True


def _with_parameters(value: Any, block: Block) -> Any:
    """A value with a new parameter of `block` in place of each symbol."""
    if type(value) is Symbol:
        assert block.op is not None
        block.parameters.append(parameter := Symbol(block.op, value.type, block))
        parameter.sample = getattr(value, "sample", None)
        return parameter
    if isinstance(value, Struct):
        return value.with_parts(_with_parameters(value.parts, block))
    if is_tuple(value):
        return tuple.__new__(type(value), [_with_parameters(part, block) for part in value])
    return value


def _find(key: Hashable, define: Any) -> _Definition | None:
    if key not in _definitions:
        if len(_definitions) >= _MOST_KEPT:
            _definitions.clear()
        _definitions[key] = define()
    found = _definitions.get(key)
    return None if found is None or found.hints & current().assumptions.hints else found


def _define(
    function: object, name: str, body: subgraphs.Body, arguments: Any, caught: exceptions.Awaited
) -> _Definition | None:
    outer = current()
    tracer = Tracer(
        Graph(),
        outer.language,
        outer.policy._replace(shares=False),
        mask=outer.assumptions.mask,
        placement=Placement(),
    )
    op = tracer.builder.operation(opcodes.Subgraph, name=f"{name}#{next(_numbers)}")
    block = op.add_block("body", op.name)
    given = _with_parameters(arguments, block)

    def run() -> Shape:
        call = partial(subgraphs.call, function, name, body, given)
        outcome = settle(exceptions.outcome_of(call, *caught))
        _require_immutable(outcome)
        shape = shape_of([outcome], never)
        block.results = flatten([shape], [outcome], op.name)
        return shape

    tracer.push()
    try:
        gives = tracer.run(block, run)
    except Retrace:
        return None
    finally:
        tracer.pop()
        outer.budget.spent += tracer.budget.spent
    causes = [inner.attrs["cause"] for inner in op.walk() if inner.type.bails]
    if gives is LEFT or tracer.assumptions.reads_settings or any(c.internal for c in causes):
        return None
    op.outputs += map(any_of, gives.types)
    hints = frozenset(hint for cause in causes for hint in cause.hints)
    return _Definition(op, gives, hints)


def _require_immutable(value: Any) -> None:
    """A copy stands for the result, which will do for a value or an exception."""
    if type(value) in (Choice, Struct, Compound) or is_tuple(value):
        for part in value if is_tuple(value) else value.parts:
            _require_immutable(part)
    elif isinstance(value, Struct | Mutable) and not issubclass(value.type, BaseException):
        raise Retrace
    elif current().path.heap.made(value):
        raise Retrace


def _emit(definition: _Definition, inputs: list[Symbol]) -> Any:
    builder, gives = current().builder, definition.gives
    current().budget.deferred += _CALL_STEPS
    current().budget.step()
    root = builder.graph.root
    position, target = builder.subgraphs.get(definition.op, (0, None))
    if target not in root.operations[position : position + 1]:  # new, or discarded with an attempt
        position, target = len(root.operations), copy_operation(definition.op, root)
        builder.subgraphs[definition.op] = position, target
    op = builder.operation(opcodes.Invoke, inputs, attrs={"target": target})
    result, error = gives.build(iter(builder.place(op, gives.types)))
    failed = where(error, lambda option: option is not None)
    cond(failed, lambda: exceptions.throw(only(error, lambda option: option is not None)))
    return result
