"""Operations on the arena: calls of the `TileWords` that generated code knows as `memory`."""

from collections.abc import Iterator
from contextlib import contextmanager
from functools import partial

from autograph_runtime.engines.numpy.codegen.generator import Generator, Rule
from autograph_runtime.ir import Kind, Operation, Value, opcodes
from autograph_runtime.ir.definition import Opcode


def _words(value: Value) -> str:
    return "memory.floats" if value.kind is Kind.FLOAT else "memory.ints"


@contextmanager
def _spare(g: Generator) -> Iterator[str]:
    buffer = g.pool.take(Kind.INT)
    yield g.bound.view(buffer, Kind.INT)
    g.pool.free(buffer)


def _call(g: Generator, method: str, *arguments: str) -> None:
    g.code.line(f"memory.{method}({', '.join([g.bound.lanes, *arguments])})")


def _allocate(g: Generator, op: Operation) -> None:
    _call(g, "allocate", g.module.refer(op, "op"), g.name(*op.inputs), g.allocate(*op.outputs))


def _load(g: Generator, op: Operation) -> None:
    [output], operands = op.outputs, ", ".join(map(g.name, op.inputs))
    with _spare(g) as spare:
        out = g.buffer(output)
        load = f"memory.load({_words(output)}, {operands}, {spare}, "
        if output.kind is Kind.BOOL:
            g.code.line(f"{g.define(output)} = not_equal({load}None), 0, {out})")
        else:
            g.code.line(f"{g.define(output)} = {load}{out})")


def _store(g: Generator, op: Operation) -> None:
    with _spare(g) as spare:
        _call(g, "store", _words(op.inputs[2]), *map(g.name, op.inputs), spare)


def _read(method: str, g: Generator, op: Operation) -> None:
    _call(g, method, *map(g.name, op.inputs), g.allocate(*op.outputs))


def _keep(g: Generator, op: Operation) -> None:
    g.code.line(f"{g.allocate(*op.outputs)}[...] = {g.name(op.inputs[0])}")


def _data(g: Generator, op: Operation) -> None:
    g.code.line(f"{g.define(*op.outputs)} = memory.data({g.name(*op.inputs)})")


def _encode(g: Generator, op: Operation) -> None:
    outputs = map(g.allocate, op.outputs)
    _call(g, "encode", g.module.refer(op, "op"), g.operand(*op.inputs), *outputs)


RULES: dict[Opcode, Rule] = {
    opcodes.Allocate: _allocate,
    opcodes.Load: _load,
    opcodes.Store: _store,
    opcodes.Copy: lambda g, op: _call(g, "copy", *map(g.name, op.inputs)),
    opcodes.Fill: lambda g, op: _call(g, "fill", _words(op.inputs[2]), *map(g.name, op.inputs)),
    opcodes.Data: _data,
    opcodes.Keep: _keep,
    opcodes.Find: partial(_read, "find"),
    opcodes.Decode: partial(_read, "decode"),
    opcodes.Encode: _encode,
}
