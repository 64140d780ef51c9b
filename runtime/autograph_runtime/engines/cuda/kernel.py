"""A graph as the function that each thread of the device runs.

`@lane(left, size, room, rounds, inputs..., outputs..., index)` finishes one lane, or adds it to
`left`: a count, then `room` words, each a status above `STATUS_SHIFT` bits of a lane's index.
A count above `room` stops every loop, so the host writes one to cancel a launch.
"""

from collections.abc import Sequence
from typing import Any

import numpy as np

from autograph_runtime.engines.llvm import arrays
from autograph_runtime.engines.llvm.assembly import Function, Ref
from autograph_runtime.engines.llvm.machine import Machine
from autograph_runtime.engines.llvm.masks import MaskEmitter
from autograph_runtime.engines.llvm.tables import Table
from autograph_runtime.engines.llvm.target import Target
from autograph_runtime.engines.llvm.vectors import BOOL, FLOAT, Group, Vector
from autograph_runtime.ir import Graph, Kind, Operation, Value
from autograph_runtime.ir import opcodes as o
from autograph_runtime.ir.analysis.uses import operations

#: The oldest GPU that CUDA 13 serves. The driver compiles its PTX for any later one.
TARGET = Target("nvptx64-nvidia-cuda", "sm_75", frozenset({"fma"}), width=1)

STATUS_SHIFT = 40
GIVEN_UP, UNFINISHED = 0, 1  # a lane has failed a check, or its loops have taken all its `rounds`

_ROUND = 1 << 15  # of work in loops, after which a lane looks whether it is to stop
_MOST_LINES = 30_000  # the driver takes about 15 seconds for these, and cannot be interrupted
_MOST_PARAMETERS = 500  # a launch carries 4 kB
_MOST_CONSTANT_BYTES = 8 << 20

# Those of libdevice that stay within 4 ULP of the C library's.
_CLOSE = frozenset(
    "exp exp2 expm1 log log2 log10 log1p pow hypot"
    " sin cos tan asin acos atan atan2 sinh cosh tanh asinh acosh atanh".split()
)


class Refused(Exception):
    """The graph does something that the device cannot."""


class _DeviceEmitter(MaskEmitter):
    def operation(self, op: Operation) -> Sequence[Vector]:
        if op.type in (o.Copysign, o.FloatBits):  # the device gives NaNs other signs than the host
            signed = self.read(op.inputs[-1])
            self.group.give_up(signed != signed)
        return super().operation(op)


class Kernel(Machine):
    has_loops = False

    def __init__(self, graph: Graph) -> None:
        super().__init__(graph, TARGET)
        self.inputs, results = graph.inputs, graph.root.results or ()
        self.modes = [value.op.attrs["mode"] for value in graph.inputs]
        takes = [type for value in graph.inputs for type in _parameters(value)]
        self.takes = ["ptr", "i64", "i64", "i64", *takes, *["ptr"] * len(results)]
        if len(self.takes) > _MOST_PARAMETERS:
            raise Refused(f"it has over {_MOST_PARAMETERS} inputs and results")
        self._constants: dict[bytes, str] = {}
        if any(value.kind is Kind.OBJECT for value in (*graph.inputs, *results)):
            raise Refused("it takes or gives Python objects")
        if any(op.type in (o.Call, o.Invoke) for op in operations(graph.root)):
            raise Refused("it recurses, or holds lists or text")
        lane = Function(self.module, "@lane", "void", [*self.takes, "i64"], "alwaysinline")
        self._write(graph, lane)
        if lane.length > _MOST_LINES:
            raise Refused(f"its code is over {_MOST_LINES:,} lines long")

    def _write(self, graph: Graph, f: Function) -> None:
        self._left, _, self._room, rounds, *rest, self._index = f.parameters
        self._fuel, self._rounds = f.local(Ref("i32", str(_ROUND))), f.local(rounds)
        emitter, given = _DeviceEmitter(self, f, 1), iter(rest)
        lane = emitter.group
        lane.begin(lane.live)
        for value, mode in zip(graph.inputs, self.modes, strict=True):
            if mode == "table":
                emitter.values[value] = Table(value.kind, next(given), next(given))
            elif mode == "varying":
                emitter.values[value] = arrays.load(lane, value.kind, next(given), self._index)
            elif value.kind is BOOL:
                emitter.values[value] = lane.splat(f.cast("trunc", next(given), "i1"), BOOL)
            else:
                emitter.values[value] = lane.splat(next(given), value.kind)
        if (results := emitter.block(graph.root)) is not None:
            with lane.only(lane.retire()):
                for result in results:
                    arrays.store(result, next(given), self._index)
                f.leave()
        self._leave(f, GIVEN_UP)

    def _leave(self, f: Function, status: int) -> None:
        place = f.emit("i64", f"atomicrmw add {self._left}, i64 1 monotonic")
        with f.when(f.binary("icmp ult", place, self._room)):
            entry = f.binary("or", self._index, status << STATUS_SHIFT)
            f.store(entry, f.offset(self._left, f.binary("add", place, 1)))
        f.leave()

    def library(self, name: str, *operands: Vector, exact: bool) -> Vector:
        if name != "fmod" and (exact or name not in _CLOSE):
            raise Refused(f"it needs the host's own {name}, to the last bit")
        group, callee = operands[0].group, f"@__nv_{name}"
        takes = ", ".join(["double"] * len(operands))
        self.module.globals[callee] = f"declare double {callee}({takes})"
        return group.map(FLOAT, lambda *row: group.function.call("double", callee, *row), *operands)

    def constant_address(self, items: np.ndarray) -> Ref:
        if (data := items.tobytes()) not in self._constants:
            self._constants[data] = name = f"@table{len(self._constants)}"
            if sum(map(len, self._constants)) > _MOST_CONSTANT_BYTES:
                raise Refused(f"its tables take over {_MOST_CONSTANT_BYTES >> 20} MB")
            contents = f'[{len(data)} x i8] c"\\{data.hex(chr(92))}", align 8'
            self.module.globals[name] = f"{name} = private addrspace(1) constant {contents}"
        return Ref("ptr", f"addrspacecast (ptr addrspace(1) {self._constants[data]} to ptr)")

    def burn(self, group: Group, work: int) -> Ref:
        f, self.has_loops = group.function, True
        f.store(fuel := f.binary("sub", f.load("i32", self._fuel), min(work, _ROUND)), self._fuel)
        return f.binary("icmp sge", fuel, 0)

    def spend(self, group: Group, work: int) -> None:
        f = group.function
        with f.when(f.binary("xor", self.burn(group, work), 1), rarely=True):
            f.store(Ref("i32", str(_ROUND)), self._fuel)
            f.store(rounds := f.binary("sub", f.load("i64", self._rounds), 1), self._rounds)
            count = f.emit("i64", f"load volatile i64, {self._left}, align 8")
            is_cancelled = f.binary("icmp ugt", count, self._room)
            with f.when(f.binary("or", f.binary("icmp eq", rounds, 0), is_cancelled)):
                self._leave(f, UNFINISHED)

    def is_stack_full(self, group: Group) -> Vector:
        raise AssertionError("a graph with calls is refused")

    def operation(self, group: Group, op: Operation, inputs: list[Any]) -> Sequence[Vector]:
        if op.type is o.External:
            raise Refused(f"it calls {op.attrs['label']} in Python")
        raise Refused(f"the device has no {op.type}" if op.primitive else "it holds lists or text")


def _parameters(value: Value) -> list[str]:
    mode = value.op.attrs["mode"]
    if mode == "uniform":
        return ["double" if value.kind is FLOAT else "i64"]
    return ["ptr", "i64"] if mode == "table" else ["ptr"]
