"""Functions: the program itself, and one for each recursive block."""

from collections.abc import Sequence

from autograph_runtime.engines.limits import MAX_DEPTH, too_deep
from autograph_runtime.engines.numpy import workspace
from autograph_runtime.engines.numpy.codegen.buffers import BufferPool
from autograph_runtime.engines.numpy.codegen.callee import RecursiveBlock
from autograph_runtime.engines.numpy.codegen.generator import Generator
from autograph_runtime.engines.numpy.codegen.stragglers import Stragglers
from autograph_runtime.engines.numpy.codegen.writer import listed
from autograph_runtime.ir import Block, Operation, Value, opcodes

_TEMPORARIES = 2  # arrays outside the workspace, such as indices


def write_function(g: Generator, name: str, body: Block, parameters: Sequence[Value]) -> int:
    """Write `name(lanes, memory, depth, inputs, outputs)`. Returns its bytes for each lane."""
    g.bound, g.pool = bound, pool = g.new_bindings(), BufferPool()
    g.code = code = g.module.function(name, [bound.lanes, "memory", "depth", "inputs", "outputs"])
    results, borrowing = body.results or [], list[str]()
    outputs = [g.module.fresh("out") for _ in results]
    code.line(f"{bound.size} = {bound.lanes}.size")
    code.line(f"{listed([*map(g.define, parameters)])} = inputs")
    if outputs:
        code.line(f"{listed(outputs)} = outputs")
    code.later(borrowing)
    code.later(bound.prologue)
    bound.homes = {
        value: out
        for value, out in zip(results, outputs, strict=True)
        if value in g.varying and value not in parameters
    }
    g.block(body)
    for value, out in zip(results, outputs, strict=True):
        if bound.homes.get(value) != out:
            code.line(f"{out}[...] = {g.operand(value)}")
    words, flags = pool.counts
    if words or flags:
        borrowing.append(f"space = {g.call(workspace.borrow)}")
        borrowing.append(f"floats, ints, bools = space.rows({words}, {flags}, {bound.size})")
        code.line(g.call(workspace.give_back, "space"))
    return 8 * (words + _TEMPORARIES) + flags


def write_call(g: Generator, op: Operation) -> None:
    call, code, lanes = op.attrs.get("target", op), g.code, g.bound.lanes
    [body] = call.blocks
    if call not in g.callees:
        varies = [parameter in g.varying for parameter in body.parameters]
        callee = g.callees[call] = RecursiveBlock(
            Stragglers(call, body.parameters, g.varying), varies
        )
        caller, name = (g.code, g.pool, g.bound), g.module.fresh("call_")
        callee.lane_bytes = write_function(g, name, body, body.parameters)
        g.code, g.pool, g.bound = caller
        g.module.epilogue.append(f"{g.module.refer(callee, 'callee')}.function = {name}")
    arguments, spread = [], []
    for value, parameter in zip(op.inputs, body.parameters, strict=True):
        if parameter in g.varying and value not in g.varying:
            spread.append(Value(op, value.type))
            arguments.append(f"fill({g.buffer(spread[-1])}, {g.operand(value)})")
        else:
            arguments.append(g.name(value))
    outputs, depth = [*map(g.allocate, op.outputs)], "depth"
    if op.type is opcodes.Recurse:
        cause, depth = g.module.refer(too_deep(op), "cause"), "depth + 1"
        code.line(f"if depth >= {MAX_DEPTH}: {lanes}.bail_where(True, {cause})")
    name = g.module.refer(g.callees[call], "callee")
    code.line(f"{name}({lanes}, memory, {depth}, {listed(arguments)}, {listed(outputs)})")
    g.release(spread)
