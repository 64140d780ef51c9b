"""Which graphs can be compiled."""

from autograph_runtime.engines.llvm.costs import size
from autograph_runtime.engines.llvm.forms import form_of
from autograph_runtime.engines.native.jit import IS_RECENT
from autograph_runtime.ir import Graph, Kind, Operation
from autograph_runtime.ir import opcodes as o
from autograph_runtime.ir.analysis.uses import operations

LARGEST = 50_000  # in the instructions of `costs`; LLVM takes seconds for this many


def obstacle(graph: Graph) -> str | None:
    """What keeps `graph` from being compiled, if anything."""
    if not IS_RECENT:
        return "it needs llvmlite 0.45 or later"
    ops = operations(graph.root)
    for op in ops:
        if reason := _unsupported(op):
            return f"{reason} at {op.source}" if op.source else reason
    ends = [graph.root, *(block for op in ops for block in op.blocks)]
    values = [*graph.inputs, *(value for block in ends for value in block.results or ())]
    if any(value.kind is Kind.OBJECT for value in values):
        return "it works on Python objects"
    if size(graph.root.operations) > LARGEST:
        return f"its {len(ops):,} operations would take too long to compile"
    return None


def _unsupported(op: Operation) -> str | None:
    if op.type is o.External:
        return "it calls a Python function for each element"
    if any(value.kind is Kind.OBJECT for value in (*op.inputs, *op.outputs)):
        return "it works on Python objects"
    if op.primitive and not form_of(op):
        return f"it needs {'the exact value of ' * bool(op.attrs.get('exact'))}{op.primitive.name}"
    return None
