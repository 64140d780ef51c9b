"""What every function for stages does: read lanes from the inputs or a queue, and send them on."""

from abc import ABC, abstractmethod
from collections.abc import Sequence

from autograph_runtime.engines.llvm import arrays
from autograph_runtime.engines.llvm.assembly import Function, Ref
from autograph_runtime.engines.llvm.emitter import Emitter
from autograph_runtime.engines.llvm.tables import Table
from autograph_runtime.engines.llvm.vectors import BOOL, INT, Vector, kind_of
from autograph_runtime.engines.native import queues, requests
from autograph_runtime.engines.native.host import Host
from autograph_runtime.engines.native.stages import Stage
from autograph_runtime.engines.native.state import Field, RunState
from autograph_runtime.ir import Operation, Value
from autograph_runtime.ir import opcodes as o


class StageWriter(ABC):
    """Its function takes the state, and the lanes from `start` to `stop` of a tile or a queue."""

    def __init__(self, host: Host, emitter: Emitter, stages: Sequence[Stage]) -> None:
        self.function, self.group, self.stages = emitter.function, emitter.group, stages
        self._host, self._offsets, self._state = host, host.offsets, RunState(self.function)
        self._emitter, self._read = emitter, emitter.read
        self._start, self._stop = self.function.parameters[1:3]
        self._departures = {op: to for stage in stages for op, to in stage.departures.items()}
        emitter.overrides.update(dict.fromkeys(self._departures, self._depart))
        with self.function.in_prologue():
            for value in {value: None for stage in stages for value in stage.shared}:
                emitter.values[value] = self._shared_input(value)

    @abstractmethod
    def write(self) -> None: ...

    @abstractmethod
    def call(self, caller: Function, stage: Stage, start: Ref, stop: Ref) -> None:
        """Write a call that takes lanes through the function, from the top of `stage`."""

    @abstractmethod
    def _elements(self) -> Vector:
        """Which of the tile's elements the lanes are."""

    @abstractmethod
    def _send(self, stage: Stage, values: Sequence[Vector]) -> None: ...

    @abstractmethod
    def _write_result(self, result: Vector, array: Ref) -> None: ...

    def _field(self, field: int) -> Vector:
        return self.group.splat(self._state.get(field), INT)

    def _shared_input(self, value: Value) -> Vector | Table:
        field, kind = self._offsets.inputs[value], kind_of(value)
        if value.op.attrs["mode"] == "table":
            return Table(kind, self._state.get(field, "ptr"), self._state.get(field + 1))
        return self._field(field) != 0 if kind is BOOL else self._field(field).view(kind)

    # Ways in

    def _load_inputs(self, position: Ref) -> dict[Value, Vector]:
        return {
            value: arrays.load(self.group, kind_of(value), self._state.fixed(at, "ptr"), position)
            for value, at in self._offsets.inputs.items()
            if value.op.attrs["mode"] == "varying"
        }

    def _load_columns(self, stage: Stage, start: Ref) -> dict[Value, Vector]:
        """Lanes may rejoin the queue that is being read, since they never overtake the reader."""
        return {
            value: queues.load(self.group, kind_of(value), self._state.at(column), start)
            for value, column in self._offsets.queues[stage].columns.items()
        }

    def _call_out(self, stage: Stage, start: Ref) -> None:
        """At the first group of a queue, have Python run the call-out for all of it."""
        if not (op := stage.call_out):
            return
        f, host, queue = self.function, self._host, self._offsets.queues[stage]
        operands = {value: queue.columns[value] for value in op.inputs if value in queue.columns}
        request = host.add_call_out(op, queue.lanes, operands, self._offsets.answers)
        with f.when(f.binary("icmp eq", start, self._start), rarely=True):
            requests.request(f, request, self._stop)
        self._emitter.overrides[op] = lambda op: host.answers(
            self.group, request, [self._read(value) for value in op.inputs if op.primitive], start
        )

    # Ways out

    def _depart(self, op: Operation) -> Sequence[Vector]:
        assert op.type is o.Exit
        if stage := self._departures[op]:
            given = dict(zip(stage.parameters, op.inputs, strict=True))
            self._send(stage, [self._read(given.get(value, value)) for value in stage.columns])
        else:
            self.group.retire()
            for field, value in zip(self._offsets.outputs, op.inputs, strict=True):
                self._write_result(self._read(value), self._state.fixed(field, "ptr"))
        self.group.end()
        return []

    def _append(self, stage: Stage, values: Sequence[Vector], length: Ref) -> Ref:
        """Put the live lanes in a queue. Return its new length."""
        queue = self._offsets.queues[stage]
        columns = [
            (self._elements(), queue.lanes),
            *zip(values, queue.columns.values(), strict=True),
        ]
        return queues.append([(vector, self._state.at(at)) for vector, at in columns], length)

    def _list_given_up(self) -> None:
        state, (lost, status) = self._state, self.group.lost()
        with self.group.only(lost, rarely=True):
            column = self._elements() | status.shift_left(32), state.at(self._offsets.given_up)
            state.set(Field.GIVEN_UP, queues.append([column], state.get(Field.GIVEN_UP)))
