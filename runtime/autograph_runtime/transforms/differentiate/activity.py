"""Which values carry a tangent: those that depend on a seed, and on which a `Tangent` depends."""

from collections import defaultdict
from collections.abc import Iterable, Mapping
from typing import Any

from autograph_runtime.ir import Graph, Kind, Operation, Value, opcodes
from autograph_runtime.ir.analysis.constants import is_undefined, known
from autograph_runtime.ir.analysis.flow import origins, reachable

Edges = dict[Any, list[Any]]  # between values, and MEMORY for all that has been stored

MEMORY = "memory"
STRIDE = -1  # a direction of its own: the "tangent" of an address is the way to its shadow

_ADDRESSING = (opcodes.Add, opcodes.Sub, opcodes.WrapAdd, opcodes.Select)


class Activity:
    def __init__(self, graph: Graph, level: int) -> None:
        self.level = level
        ops = list(graph.root.walk())
        own = [op for op in ops if op.attrs.get("level") == level]
        seeds = [op for op in own if op.type is opcodes.Seed]
        asked = [op.inputs[0] for op in own if op.type is opcodes.Tangent]

        sources = _float_edges(ops)
        for op in own:
            del sources[op.outputs[0]]
        uses, useful = _reversed(sources), reachable(asked, sources)

        self.directions: dict[Any, list[int]] = defaultdict(list)  # of each value's tangents
        self.partial: set[tuple[Value, int]] = set()  # tangents that some lanes do not have
        starts: Edges = defaultdict(list)
        for seed in seeds:
            if "direction" in seed.attrs:
                starts[seed.attrs["direction"]] += seed.outputs
        dependent: set[Any] = set()
        for direction, values in starts.items():
            found = reachable(values, uses)
            dependent |= found
            active = found & useful
            for value in active:
                self.directions[value].append(direction)
            gaps = (v for v in active if _has_gaps(v, sources.get(v, ()), active))
            self.partial.update((value, direction) for value in reachable(gaps, uses))
        if self.directions[MEMORY]:
            for value in _addresses(ops):
                self.directions[value].append(STRIDE)

        # Operations through which the result depends on the parameter in a way that has no rule.
        self.opaque = {op for op in ops if _hides_floats(op) and dependent.intersection(op.inputs)}
        if self.opaque:
            needed = reachable(asked, _data_edges(ops))
            self.opaque = {
                op
                for op in self.opaque
                for value in op.outputs
                if value in (useful if value.kind is Kind.FLOAT else needed)
            }


def _hides_floats(op: Operation) -> bool:
    """Whether it has no rule. Even an int or an object that it gives may stand for a float."""
    if op.primitive and op.primitive.result is Kind.FLOAT:
        return op.type.derivative is None
    return op.type in (opcodes.External, opcodes.FloatBits)


def _has_gaps(value: Any, sources: Iterable[Any], active: set[Any]) -> bool:
    """Whether `value` may not depend on the parameter in some lanes: by its path, or by a zero."""
    if value is MEMORY or value.op.type in (opcodes.Max, opcodes.Min):
        return True
    if value.op.type in (opcodes.Mul, opcodes.Div, opcodes.Pow):
        return not all(operand in active or known(operand) for operand in value.op.inputs)
    merges = value.op.type.steers or value.op.type is opcodes.Select
    return merges and not all(source in active or is_undefined(source) for source in sources)


def _edges(ops: list[Operation], kinds: Iterable[Kind]) -> Edges:
    """What each value of these kinds is made from. Tests, indexes and addresses do not count."""
    edges: Edges = origins(ops)
    for op in ops:
        if op.type is opcodes.Select:
            edges[op.outputs[0]] = op.inputs[1:]
        elif op.type is opcodes.Lookup:
            edges[op.outputs[0]] = []
        elif op.type is opcodes.Chain:
            edges[op.outputs[0]] = op.inputs[1::2]
        elif op.type in (opcodes.Load, opcodes.Decode):
            edges[op.outputs[0]] = [MEMORY]
        elif op.type.stores or op.type is opcodes.Encode:
            edges[MEMORY].append(op.inputs[-1])
    return {
        value: [source for source in sources if source is MEMORY or source.kind in kinds]
        for value, sources in edges.items()
        if value is MEMORY or value.kind in kinds
    }


def _data_edges(ops: list[Operation]) -> Edges:
    """`_edges` for all but flags. A load that names a region gets only what may be stored there."""
    edges = _edges(ops, (Kind.INT, Kind.FLOAT, Kind.OBJECT))
    stored: Edges = defaultdict(list)
    for op in ops:
        region = op.attrs.get("region")
        if op.type.stores or op.type is opcodes.Encode:
            stored[MEMORY, region].append(op.inputs[-1])
        elif op.type is opcodes.Copy and not region:
            stored[MEMORY, None].append(MEMORY)
        elif op.type is opcodes.Load and region:
            edges[op.outputs[0]] = [(MEMORY, region), (MEMORY, None)]
    return {**edges, **stored}


def _float_edges(ops: list[Operation]) -> Edges:
    edges = _edges(ops, (Kind.FLOAT,))
    for op in ops:
        if op.primitive and op.type.derivative and op.outputs[0] in edges:
            rules = zip(op.inputs, op.type.derivative, strict=True)
            edges[op.outputs[0]] = [value for value, rule in rules if rule]
    return edges


def _addresses(ops: list[Operation]) -> set[Value]:
    """The ints that may be addresses of the lane's own memory, and are used as such."""
    moving = [op for op in ops if op.type.steers or op.type in _ADDRESSING]
    sources = _edges(moving, (Kind.INT,))
    made = (op.outputs[0] for op in ops if op.type in (opcodes.Allocate, opcodes.Load))
    used = (value for op in ops if "region" in op.type.attributes for value in op.inputs)
    found = reachable(made, _reversed(sources)) & reachable(used, sources)
    return {value for value in found if value.kind is Kind.INT}


def _reversed(edges: Mapping[Any, list[Any]]) -> Edges:
    turned = defaultdict(list)
    for target, sources in edges.items():
        for source in sources:
            turned[source].append(target)
    return turned
