"""Operations by which lanes leave early: bails, and exits from a scope."""

from autograph_runtime.engines.numpy.codegen.generator import Generator
from autograph_runtime.engines.numpy.codegen.writer import listed
from autograph_runtime.ir import Operation, opcodes


def write_bail(g: Generator, op: Operation) -> None:
    test, asserted = g.name(op.inputs[0]) if op.inputs else "True", op.type is opcodes.Assert
    if g.varying.isdisjoint(op.inputs):
        screen, failing = f"not {test}" if asserted else test, "True"
    elif asserted:
        screen, failing = f"count({test}) != {g.bound.size}", f"~{test}"
    else:
        screen, failing = f"count({test})", test
    cause = g.module.refer(op.attrs["cause"], "cause")
    g.code.line(f"if {screen}: {g.bound.lanes}.bail_where({failing}, {cause})")


def write_scope(g: Generator, op: Operation) -> None:
    [body], scope = op.blocks, g.module.fresh("scope")
    outputs = [*map(g.allocate, op.outputs)]
    g.code.line(f"{scope} = {g.bound.lanes}.open({g.module.refer(op, 'op')}, {listed(outputs)})")
    with g.perhaps(scope):
        g.block(body, g.captures[body])
    for output, result in zip(outputs, body.results or (), strict=False):
        g.code.line(f"{scope}.scatter({output}, {g.operand(result)})")
    g.release(value for value in body.results or () if value.block is body)


def write_exit(g: Generator, op: Operation) -> None:
    scope, results = g.module.refer(op.attrs["target"], "op"), [*map(g.operand, op.inputs)]
    g.code.line(f"{g.bound.lanes}.leave({scope}, {listed(results)})")
