"""Graphs built operation by operation, without the tracer."""

import numpy as np
from autograph_runtime.ir import Cause, Constant, Graph, Operation, Value, opcodes
from autograph_runtime.ir.primitives import find
from autograph_runtime.ir.primitives.checks import MAY_FAIL


def values(items):
    return [item if isinstance(item, Value) else Constant(item) for item in items]


class Builder:
    """`b.Add(x, 1)` adds a primitive. A block is a function that returns its results, or None."""

    def __init__(self):
        self.graph = Graph()
        self.block = self.graph.root
        self.causes = 0

    def add(self, name, inputs, types=(), /, **fields):
        op = Operation(name, values(inputs), self.block, **fields)
        op.outputs = [Value(op, cls) for cls in types]
        self.block.operations.append(op)
        return op

    def input(self, cls, mode="varying"):
        self.graph.inputs += self.add("Placeholder", [], [cls], attrs={"mode": mode}).outputs
        return self.graph.inputs[-1]

    def finish(self, *results):
        self.graph.root.results = values(results)
        return self.graph

    def __getattr__(self, name):
        def primitive(*operands, checks=None):
            row = find(name, *(value.kind for value in values(operands)))
            checks = row.checks if checks is None else checks
            op = self.add(name, operands, [row.result.python], primitive=row, checks=checks)
            return op.outputs[0]

        return primitive

    def select(self, test, yes, no):
        return self.add("Select", [test, yes, no], [values([yes])[0].kind.python]).outputs[0]

    def lookup(self, table, index):
        return self.add("Lookup", [table, index], [table.type]).outputs[0]

    def search(self, table, key, side):
        return self.add("Search", [table, key], [int], attrs={"side": side}).outputs[0]

    def mapped(self, function, operands, *types, **attrs):
        attrs = {"function": function, "label": "a function", **attrs}
        return self.add(opcodes.External, operands, types, checks=(MAY_FAIL,), attrs=attrs).outputs

    def stop(self, name, *test):
        """An Assert, Raise or Bail, with a cause of its own."""
        self.causes += 1
        self.add(name, test, attrs={"cause": Cause(f"{name} {self.causes}")})

    def nest(self, op, role, build, *leading, takes=()):
        outer, self.block = self.block, op.add_block(role)
        block = self.block
        if op.type in ("While", "Call"):
            takes = [value.type for value in op.inputs]
        block.parameters = [Value(op, cls, block) for cls in takes]
        results = build(*leading, *block.parameters)
        block.results = None if results is None else values(results)
        self.block = outer

    def cond(self, test, *blocks):
        """`blocks` are then, test, then, ..., else."""
        op = self.add("Cond", [test])
        roles = ["then", *["test", "then"] * (len(blocks) // 2 - 1), "else"]
        for role, build in zip(roles, blocks, strict=True):
            self.nest(op, role, build)
        ends = [b.results for b in op.blocks if b.role != "test" and b.results is not None]
        op.outputs = [Value(op, value.kind.python) for value in (ends[0] if ends else ())]
        return op.outputs

    def loop(self, body, *state):
        op = self.add("While", state, [value.kind.python for value in values(state)])
        self.nest(op, "body", body)
        return op.outputs

    def scope(self, body, *types):
        op = self.add("Scope", [], types)
        self.nest(op, "body", body, op)
        return op.outputs

    def exit(self, scope, *results):
        self.add("Exit", results, attrs={"target": scope})

    def call(self, body, arguments, *types):
        op = self.add("Call", arguments, types)
        self.nest(op, "body", body, op)
        return op.outputs

    def recurse(self, call, *arguments):
        types = [value.type for value in call.outputs]
        return self.add("Recurse", arguments, types, attrs={"target": call}).outputs

    def subgraph(self, body, takes, *gives):
        outer, self.block = self.block, self.graph.root
        op = self.add("Subgraph", [], gives)
        self.nest(op, "body", body, takes=takes)
        self.block = outer
        return op

    def invoke(self, subgraph, *arguments):
        types = [value.type for value in subgraph.outputs]
        return self.add("Invoke", arguments, types, attrs={"target": subgraph}).outputs

    def allocate(self, size):
        return self.add("Allocate", [size], [int]).outputs[0]

    def data(self, items, cls=int):
        return self.add("Data", [Constant(np.array(items, cls), cls)], [int]).outputs[0]

    def load(self, address, offset, cls=int, **attrs):
        return self.add("Load", [address, offset], [cls], attrs=attrs).outputs[0]

    def write(self, name, *inputs, **attrs):
        """A Store, Fill or Copy."""
        self.add(name, inputs, attrs=attrs)
