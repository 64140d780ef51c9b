"""The function for one stage, which takes the lanes from `start` to `stop` through it."""

from collections.abc import Sequence

from autograph_runtime.engines.llvm import arrays
from autograph_runtime.engines.llvm.assembly import Function, Ref, word
from autograph_runtime.engines.llvm.branches import BranchEmitter
from autograph_runtime.engines.llvm.costs import has_long_latency
from autograph_runtime.engines.llvm.emitter import Emitter
from autograph_runtime.engines.llvm.masks import MaskEmitter
from autograph_runtime.engines.llvm.tables import Table
from autograph_runtime.engines.llvm.vectors import BOOL, INT, Variable, Vector, kind_of
from autograph_runtime.engines.native import queues, requests
from autograph_runtime.engines.native.host import Host
from autograph_runtime.engines.native.stages import Stage
from autograph_runtime.engines.native.state import LARGEST_GROUP, Field, RunState
from autograph_runtime.ir import Operation, Value
from autograph_runtime.ir import opcodes as o
from autograph_runtime.ir.analysis.uses import operations
from autograph_runtime.ir.memory import LANE_WORDS

_REPACK_AT = 0.625  # the share of a group that is still running
# In the instructions of `costs`: past these sizes, fewer vectors are in flight.
_SHORT_LOOP, _LONG_LOOP, _LARGE_STAGE, _LARGE_GRAPH = 25, 150, 300, 3000
_MAKE_REQUESTS = (o.While, o.Call, o.Invoke)


def _vectors_in_flight(host: Host, stage: Stage) -> int:
    """A loop's turn waits for the one before, so a short one needs other work beside it.

    More vectors than that takes only spill registers and lengthen compilation.
    """
    ops, code = operations(stage.body), host.estimates.size(stage.body.operations)
    if host.stages.size > _LARGE_GRAPH or code > _LARGE_STAGE:
        return 1
    loops = [op for op in ops if op.type is o.While]
    if not loops or code > _LONG_LOOP or any(op.type is o.Invoke for op in ops):
        return 2
    held = 2 + max(len(stage.columns), *(len(loop.inputs) for loop in loops))
    vectors = max(2, min(host.target.registers // held, 4))
    if any(map(has_long_latency, loops)):
        vectors = min(2 * vectors, 6 if code < _SHORT_LOOP else 4)
    if stage is host.stages.all[0]:  # its groups must fill a batch exactly
        vectors = 4 if vectors >= 4 else 2
    return min(vectors, LARGEST_GROUP // host.target.width)


class StageWriter:
    def __init__(self, host: Host, stage: Stage, number: int) -> None:
        self.function = f = Function(host.module, f"@stage{number}", "void", ["ptr", "i64", "i64"])
        self._emitter: Emitter = (
            BranchEmitter(host, f)
            if host.target.width == 1
            else MaskEmitter(host, f, _vectors_in_flight(host, stage))
        )
        self.group, self._read = self._emitter.group, self._emitter.read
        self._host, self._offsets, self._stage, self._state = host, host.offsets, stage, RunState(f)
        _, self._start, self._stop = f.parameters
        self._position: Ref | None = None  # of the group in the tile, while its lanes are in order
        self._emitter.overrides.update(dict.fromkeys(stage.departures, self._depart))
        with f.in_prologue():
            for value in stage.shared:
                self._emitter.values[value] = self._shared_input(value)
        self._lengths = {
            to: f.local(self._state.get(self._offsets.queues[to].length)) for to in stage.successors
        }

    def write_first(self) -> None:
        group, f, state = self.group, self.function, self._state
        last = f.binary("sub", state.get(Field.SIZE), group.size)
        with f.counting(self._start, self._stop, group.size) as start:
            # The last group overlaps the one before, rather than read past the end.
            self._position = position = f.intrinsic("i64", "smin.i64", start, last)
            for value, field in self._offsets.inputs.items():
                if value.op.attrs["mode"] == "varying":
                    array = state.fixed(field, "ptr")
                    self._emitter.values[value] = arrays.load(
                        group, kind_of(value), array, position
                    )
            lanes, live = group.splat(position, INT) + group.places(), group.constant(True)
            if any(stage.call_out for stage in self._host.stages.all):  # call once for each lane
                live = lanes >= group.splat(start, INT)
                live &= lanes < group.splat(state.fixed(Field.LANES), INT)
            self._write_group(lanes, live, word(LANE_WORDS))
        self._finish()

    def write_queued(self) -> None:
        """Lanes may rejoin the queue that is being read, since they never overtake the reader."""
        group, f, state, host = self.group, self.function, self._state, self._host
        queue = self._offsets.queues[self._stage]
        if op := self._stage.call_out:
            operands = {
                value: queue.columns[value] for value in op.inputs if value in queue.columns
            }
            room = self._offsets.batch + LARGEST_GROUP
            request = host.add_call_out(op, queue.lanes, operands, room)
            requests.request(f, request, self._stop)
            self._emitter.overrides[op] = lambda op: host.answers(
                group, request, [self._read(value) for value in op.inputs if op.primitive], start
            )
        with f.counting(self._start, self._stop, group.size) as start:
            for value, column in queue.columns.items():
                loaded = queues.load(group, kind_of(value), state.at(column), start)
                self._emitter.values[value] = loaded
            live = group.places() < group.splat(f.binary("sub", self._stop, start), INT)
            share = (
                f.load("i64", f.offset(state.at(queue.share), start)) if queue.share else word(0)
            )
            self._write_group(arrays.load(group, INT, state.at(queue.lanes), start), live, share)
        self._finish()

    def _write_group(self, lanes: Vector, live: Vector, share: Ref) -> None:
        group, f, state, stage = self.group, self.function, self._state, self._stage
        self._lanes = lanes
        group.begin(live)
        if stage.turn_work or any(op.type in _MAKE_REQUESTS for op in operations(stage.body)):
            arrays.store(lanes, state.at(self._offsets.lanes), word(0))
        if self._host.has_memory:
            state.set(Field.SHARE, share)
            self._needed = Variable(self._field(Field.SCRATCH))  # the scratch that queued lanes use
        if stage.turn_work:
            self._host.spend(group, stage.turn_work)
        self._emitter.block(stage.body)
        lost, status = group.lost()
        if self._host.has_memory:
            free = self._needed.get().apply("smax", self._field(Field.SCRATCH_START))
            state.set(Field.SCRATCH, free.parts[0])
        with group.only(lost, rarely=True):
            column = lanes | status.shift_left(32), state.get(Field.GIVEN_UP, "ptr")
            state.set(
                Field.GIVEN_UP_LENGTH, queues.append([column], state.get(Field.GIVEN_UP_LENGTH))
            )
        if self._host.has_memory:  # a lane may copy and fill much without a loop
            with f.when(requests.has_raised(f), rarely=True):
                f.leave()

    def _finish(self) -> None:
        for stage, length in self._lengths.items():
            self._state.set(self._offsets.queues[stage].length, self.function.load("i64", length))
        self.function.leave()

    def _field(self, field: int) -> Vector:
        return self.group.splat(self._state.get(field), INT)

    def _shared_input(self, value: Value) -> Vector | Table:
        field, kind = self._offsets.inputs[value], kind_of(value)
        if value.op.attrs["mode"] == "table":
            return Table(kind, self._state.get(field, "ptr"), self._state.get(field + 1))
        return self._field(field) != 0 if kind is BOOL else self._field(field).view(kind)

    # Ways out of the stage

    def _depart(self, op: Operation) -> Sequence[Vector]:
        if not (stage := self._stage.departures[op]):
            self._write_results([self._read(value) for value in op.inputs])
        elif op.type is o.While:
            return self._write_loop(op)
        else:
            given = dict(zip(stage.parameters, op.inputs, strict=True))
            self._send(stage, [self._read(given.get(value, value)) for value in stage.columns])
        self.group.end()
        return []

    def _write_loop(self, op: Operation) -> Sequence[Vector]:
        """Turn while most lanes run, then send the rest round again. A lone group runs on."""
        group, f, stage = self.group, self.function, self._stage
        assert isinstance(self._emitter, MaskEmitter)
        alone = f.binary("icmp sle", self._stop, group.size)
        few = f.select(alone, word(0), word(int(group.size * _REPACK_AT)))
        running, state = self._emitter.turns(op, few)
        given = dict(zip(stage.parameters, [group.constant(True), *state[1:]], strict=True))
        with group.only(running, skip=False):
            self._send(stage, [given.get(value) or self._read(value) for value in stage.columns])
        group.live &= ~running
        return state

    def _send(self, stage: Stage, values: Sequence[Vector]) -> None:
        group, f, length = self.group, self.function, self._lengths[stage]
        queue = self._offsets.queues[stage]
        with group.only(group.retire()):
            columns = [
                (self._lanes, queue.lanes),
                *zip(values, queue.columns.values(), strict=True),
            ]
            if queue.share:
                columns.append((self._field(Field.SHARE), queue.share))
                self._needed.set(self._field(Field.SCRATCH))
            places = [(vector, self._state.at(column)) for vector, column in columns]
            f.store(queues.append(places, f.load("i64", length)), length)

    def _write_results(self, results: Sequence[Vector]) -> None:
        self.group.retire()
        for field, result in zip(self._offsets.outputs, results, strict=True):
            array = self._state.fixed(field, "ptr")
            if self._position:
                arrays.store(result, array, self._position)
            else:
                arrays.scatter(result, array, self._lanes, self._state.at(Field.BIN))
