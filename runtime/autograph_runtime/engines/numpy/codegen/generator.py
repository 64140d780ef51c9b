"""What every rule needs: names for values, buffers for them, and the walk over a block."""

from collections.abc import Callable, Collection, Iterable, Iterator
from contextlib import contextmanager
from itertools import count
from typing import Any

import numpy as np

from autograph_runtime.engines.numpy import arrays
from autograph_runtime.engines.numpy.codegen.buffers import Bindings, BufferPool
from autograph_runtime.engines.numpy.codegen.callee import RecursiveBlock
from autograph_runtime.engines.numpy.codegen.scalars import literal
from autograph_runtime.engines.numpy.codegen.writer import SourceFunction, SourceModule
from autograph_runtime.ir import Block, Constant, Graph, Kind, Operation, Value
from autograph_runtime.ir.analysis.costs import Costs
from autograph_runtime.ir.analysis.uniformity import varying_values
from autograph_runtime.ir.analysis.uses import Captures

Rule = Callable[["Generator", Operation], None]


class Generator:
    code: SourceFunction
    pool: BufferPool
    bound: Bindings

    def __init__(self, graph: Graph, rule_for: Callable[[Operation], Rule]) -> None:
        self.rule_for = rule_for
        self.varying = varying_values(graph)
        self.captures, self.costs = Captures(), Costs()
        self.module = SourceModule(
            empty=np.empty,
            equal=np.equal,
            not_equal=np.not_equal,
            isfinite=np.isfinite,
            box=arrays.box,
            count=arrays.count,
            fill=arrays.fill,
            least=arrays.least,
            magnitude=arrays.magnitude,
        )
        self.callees: dict[Operation, RecursiveBlock] = {}
        # For the operation being written: what it reads for the last time, and what nothing reads.
        self.dying: list[Value] = []
        self.unread: list[Value] = []
        self._levels = count()
        self._numbers: dict[Value, int] = {}
        self._constants: dict[str, str] = {}

    # Names

    def variable(self, value: Value) -> str:
        return f"v{self._numbers.setdefault(value, len(self._numbers))}"

    def name(self, value: Value) -> str:
        """An array if `value` varies, and else a Python object."""
        if value in self.varying:
            return self.bound.names[value]
        return literal(self.module, value) if type(value) is Constant else self.variable(value)

    def operand(self, value: Value) -> str:
        """`value` in a form that NumPy broadcasts."""
        if value in self.varying:
            return self.bound.names[value]
        name = self.name(value)
        if value.kind is Kind.OBJECT:
            return f"box({name})"
        if type(value) is not Constant:
            return name
        if name not in self._constants:  # ufuncs take arrays quicker than numbers
            hint = "k_" + name.replace(".", "_").replace("-", "m").replace("+", "")
            self._constants[name] = self.module.refer(np.array(value.value, value.kind.dtype), hint)
        return self._constants[name]

    def define(self, value: Value) -> str:
        """The variable for a value that is about to be assigned."""
        name = self.variable(value)
        if value in self.varying:
            self.bound.names[value] = name
        return name

    def redefine(self, value: Value) -> str:
        """The variable for this level's own copy of a varying value."""
        name = self.bound.names[value] = f"{self.variable(value)}_{self.bound.number}"
        return name

    def call(self, function: Any, *arguments: str) -> str:
        name = function.__name__
        if isinstance(function, np.ufunc) and vars(np).get(name) is not function:
            name = "ufunc"  # someone else named it
        return f"{self.module.refer(function, name)}({', '.join(arguments)})"

    def magnitude(self, value: Value) -> str:
        """A number that no lane's absolute value exceeds, measured once."""
        if type(value) is Constant:
            return f"({literal(self.module, Constant(abs(value.value)))})"
        if value not in self.varying:
            return f"abs({self.name(value)})"
        if value not in self.bound.magnitudes:
            name = self.bound.magnitudes[value] = self.module.fresh("m")
            self.code.line(f"{name} = magnitude({self.name(value)})")
        return self.bound.magnitudes[value]

    # Buffers

    def buffer(self, value: Value) -> str:
        """An array to compute `value` into."""
        if value in self.bound.homes:
            return self.bound.homes[value]
        buffer = self.bound.buffers[value] = self.pool.take(value.kind)
        return self.bound.view(buffer, value.kind)

    def allocate(self, value: Value) -> str:
        """Bind `value` to an array that is yet to be filled."""
        name = self.define(value)
        self.code.line(f"{name} = {self.buffer(value)}")
        return name

    def release(self, values: Iterable[Value]) -> None:
        for value in values:
            if value in self.bound.buffers:
                self.pool.free(self.bound.buffers.pop(value))

    # Blocks

    def new_bindings(self) -> Bindings:
        return Bindings(next(self._levels))

    @contextmanager
    def inside(self, bound: Bindings) -> Iterator[None]:
        outer, self.bound = self.bound, bound
        yield
        self.release(list(bound.buffers))
        self.bound = outer

    @contextmanager
    def perhaps(self, lanes: str | None = None) -> Iterator[None]:
        """Code on the same arrays that may be skipped, or that runs under other `lanes`."""
        bound = self.bound
        outer = bound.lanes, bound.magnitudes
        bound.lanes, bound.magnitudes = lanes or bound.lanes, bound.magnitudes.copy()
        yield
        bound.lanes, bound.magnitudes = outer

    def block(self, block: Block, borrowed: Collection[Value] = ()) -> None:
        """Write the operations, freeing buffers as their values die, except for `borrowed` ones."""
        last, owned = self.captures.last_reads(block), self.bound.buffers
        for at, op in enumerate(block.operations):
            reads = self.captures.reads(op)
            self.dying = dying = [v for v in reads if last[v] == at and v not in borrowed]
            self.unread = unread = [v for v in op.outputs if v not in last and v not in borrowed]
            if op.blocks:
                with self.code.compound():
                    self.rule_for(op)(self, op)
            else:
                self.rule_for(op)(self, op)
            for value in dying + unread:
                if value in owned:
                    self.pool.free(owned.pop(value))
                    if value.kind is Kind.OBJECT:
                        self.code.line(f"{self.name(value)} = None")
