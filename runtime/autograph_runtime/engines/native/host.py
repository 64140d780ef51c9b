"""This process, as the place where emitted code runs."""

from collections.abc import Sequence
from typing import Any, NamedTuple

import numpy as np

from autograph_runtime.engines.llvm import arrays
from autograph_runtime.engines.llvm.assembly import Ref, pointer, word
from autograph_runtime.engines.llvm.forms import checked, steady_bases
from autograph_runtime.engines.llvm.machine import Machine
from autograph_runtime.engines.llvm.tables import Table
from autograph_runtime.engines.llvm.target import Target
from autograph_runtime.engines.llvm.vectors import BOOL, INT, Group, Vector, kinds_of
from autograph_runtime.engines.native import libm, memory, queues, requests
from autograph_runtime.engines.native.stages import Stages
from autograph_runtime.engines.native.state import Field, Offsets, RunState
from autograph_runtime.ir import Constant, Graph, Operation, Value
from autograph_runtime.ir import opcodes as o
from autograph_runtime.ir.analysis.uses import operations
from autograph_runtime.ir.kinds import INT_MAX

_STACK_BYTES = 256 << 10  # that recursion may use
_FMOD_WORK = 10_000  # at worst: it may take a step for each bit of the quotient


class CallOut(NamedTuple):
    """An operation that Python runs for native code, and the offsets of the columns it uses."""

    op: Operation
    lanes: int  # which elements they are. Any that is past the tile's end is idle
    operands: dict[Value, int]  # the others are constants, or inputs that all lanes share
    succeeded: int
    outputs: list[int]


class Host(Machine):
    def __init__(self, graph: Graph, target: Target) -> None:
        ops = operations(graph.root)
        self.has_memory = any(op.type in memory.OPCODES for op in ops)
        target = target._replace(
            wants_pow=any(steady_bases(op) for op in ops if op.type is o.While)
        )
        super().__init__(graph, target._replace(width=1) if self.has_memory else target)
        self.stages = Stages(graph, self.estimates, packs=self.target.width > 1)
        if self.stages.are_crowded():
            self.target = target._replace(width=1)
            self.stages = Stages(graph, self.estimates, packs=False)
        self.offsets = Offsets(self.stages)
        self.constants: list[np.ndarray] = []  # their addresses are in the code
        self.call_outs: list[CallOut] = []
        self.data: list[np.ndarray] = []  # the words of `Data` operations
        self._data_offsets: dict[int, int] = {}

    def library(self, name: str, *operands: Vector, exact: bool) -> Vector:
        group = operands[0].group
        if name == "fmod":
            requests.burn(group.function, _FMOD_WORK * group.vectors)
        if exact or group.width == 1:
            return libm.lane_by_lane(name, *operands)
        return libm.within_allowance(name, *operands)

    def constant_address(self, items: np.ndarray) -> Ref:
        self.constants.append(items)
        return pointer(items.ctypes.data)

    def burn(self, group: Group, work: int) -> Ref:
        fuel = requests.burn(group.function, min(work, requests.FUEL >> 8) * group.vectors)
        return group.function.binary("icmp sge", fuel, 0)

    def spend(self, group: Group, work: int) -> None:
        f = group.function
        with f.when(f.binary("xor", self.burn(group, work), 1), rarely=True):
            self._request(group, requests.POLL)

    def is_stack_full(self, group: Group) -> Vector:
        f = group.function
        here = f.cast("ptrtoint", f.local(word(0)), "i64")
        return group.splat(f.binary("sub", RunState(f).get(Field.STACK), here), INT) > _STACK_BYTES

    def operation(self, group: Group, op: Operation, inputs: list[Any]) -> Sequence[Vector]:
        if op.type in memory.FORMS:
            return memory.FORMS[op.type](op, *inputs)
        if op.type is o.Data:
            start = group.splat(RunState(group.function).get(Field.DATA), INT)
            return [start + self._data_offset(inputs[0].known)]
        return self._call_out_at_once(group, op, inputs)

    def _data_offset(self, table: np.ndarray) -> int:
        if id(table) not in self._data_offsets:  # the graph keeps it alive
            self._data_offsets[id(table)] = sum(map(len, self.data))
            self.data.append(
                table.view(np.int64) if table.dtype == float else table.astype(np.int64)
            )
        return self._data_offsets[id(table)]

    # Requests

    def _request(self, group: Group, what: int) -> None:
        """Make one on behalf of the live lanes."""
        state = RunState(group.function)
        lanes = arrays.load(group, INT, state.at(self.offsets.lanes), word(0))
        running = group.live.select(lanes, INT_MAX)
        arrays.store(running, state.at(self.offsets.running), word(0))
        requests.request(group.function, what, word(group.size))

    def add_call_out(
        self, op: Operation, lanes: int, operands: dict[Value, int], answers: list[int]
    ) -> int:
        """Python is to answer in the first of these columns. Return its request."""
        succeeded, *outputs = answers[: 1 + len(op.outputs)]
        self.call_outs.append(CallOut(op, lanes, operands, succeeded, outputs))
        return len(self.call_outs) - 1

    def _call_out_at_once(self, group: Group, op: Operation, inputs: list[Any]) -> Sequence[Vector]:
        """Inside a call there is no queue to wait in, so Python is asked for this group alone."""
        state, operands = RunState(group.function), {}
        for value, given in zip(op.inputs, inputs, strict=True):
            if isinstance(value, Constant):
                continue
            if isinstance(given, Table):  # a call's parameter, which Python could not tell
                group.give_up(True)
            else:
                operands[value] = self.offsets.take(group.size)
                arrays.store(queues.as_words(given), state.at(operands[value]), word(0))
        answers = [self.offsets.take(group.size) for _ in range(1 + len(op.outputs))]
        request = self.add_call_out(op, self.offsets.running, operands, answers)
        group.settle()
        with group.only(group.sift(group.live)):
            self._request(group, request)
        return self.answers(group, request, inputs, word(0))

    def answers(self, group: Group, request: int, inputs: list[Any], start: Ref) -> list[Vector]:
        """The outputs of a call-out that Python has served, for the lanes from `start` on."""
        state, call_out = RunState(group.function), self.call_outs[request]
        group.give_up(~queues.load(group, BOOL, state.at(call_out.succeeded), start))
        columns = zip(kinds_of(call_out.op.outputs), call_out.outputs, strict=True)
        outputs = [queues.load(group, kind, state.at(column), start) for kind, column in columns]
        if call_out.op.primitive:
            checked(call_out.op, call_out.op.checks, *outputs, *inputs)
        elif call_out.op.type is o.Encode:
            memory.charge(call_out.op, outputs[1])
        return outputs
