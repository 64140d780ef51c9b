"""The module for a graph: a function for each stage, and `run`, which takes a tile through them."""

from collections.abc import Sequence

from autograph_runtime.engines.llvm import arrays
from autograph_runtime.engines.llvm.assembly import Function, Ref, word
from autograph_runtime.engines.llvm.costs import has_long_latency, size
from autograph_runtime.engines.llvm.masks import MaskEmitter
from autograph_runtime.engines.llvm.tables import Table
from autograph_runtime.engines.llvm.target import Target
from autograph_runtime.engines.llvm.vectors import BOOL, FLOAT, INT, Variable, Vector
from autograph_runtime.engines.native import polling
from autograph_runtime.engines.native.host import Host
from autograph_runtime.engines.native.stages import Stage, Stages
from autograph_runtime.engines.native.state import BATCH, LARGEST_GROUP, Field, Offsets, RunState
from autograph_runtime.ir import Graph, Operation, Value
from autograph_runtime.ir import opcodes as o
from autograph_runtime.ir.analysis.uses import operations

_REPACK_AT = 0.625  # the share of a group that is still running
# In the instructions of `costs`: past these sizes, fewer vectors are in flight.
_SHORT_LOOP, _LONG_LOOP, _LARGE_STAGE, _LARGE_GRAPH = 25, 150, 300, 3000


class Kernel:
    def __init__(self, graph: Graph, target: Target) -> None:
        self.target = target
        self.stages = Stages(graph)
        self.offsets = Offsets(self.stages)
        self.host = Host(graph, target, self.offsets)
        self.module = self.host.module
        self.names = {stage: f"@stage{i}" for i, stage in enumerate(self.stages.all)}
        self.is_small = size(graph.root.operations) < _LARGE_GRAPH
        entry, *queued = (_StageWriter(self, stage) for stage in self.stages.all)
        self.fewest_lanes = entry.group.size
        entry.write_entry()
        for writer in queued:
            writer.write_queued()
        self._write_run()

    def vectors_in_flight(self, stage: Stage) -> int:
        """A loop's turn waits for the one before, so a short one needs other work beside it.

        More vectors than that takes only spill registers and lengthen compilation.
        """
        code = size(stage.body.operations)
        if not self.is_small or code > _LARGE_STAGE:
            return 1
        loops = [op for op in operations(stage.body) if op.type is o.While]
        if not loops or code > _LONG_LOOP:
            return 2
        held = 2 + max(len(stage.columns), *(len(loop.inputs) for loop in loops))
        vectors = max(2, min(self.target.registers // held, 4))
        if any(map(has_long_latency, loops)):
            vectors = min(2 * vectors, 6 if code < _SHORT_LOOP else 4)
        if stage is self.stages.all[0]:  # its groups must fill a batch exactly
            vectors = 4 if vectors >= 4 else 2
        return min(vectors, LARGEST_GROUP // self.target.width)

    def _write_run(self) -> None:
        """For each batch, run the earliest stage that has lanes waiting until none has."""
        f = Function(self.module, "@run", "void", ["ptr"])
        state, (entry, *queued) = RunState(f), self.stages.all
        state.set(Field.STACK, f.cast("ptrtoint", f.local(word(0)), "i64"))
        labels, end, lanes = (
            {stage: f.label() for stage in queued},
            f.label(),
            state.get(Field.SIZE),
        )
        with polling.without_gil(f):
            with f.counting(word(0), lanes, BATCH) as start:
                stop = f.intrinsic("i64", "smin.i64", f.binary("add", start, BATCH), lanes)
                f.call("void", self.names[entry], state.address, start, stop)
                f.branch(polling.has_raised(f), end)
                for at, stage in enumerate(queued):
                    f.enter(labels[stage])
                    waiting = state.get(self.offsets.lengths[stage])
                    with f.when(f.binary("icmp ne", waiting, 0)):
                        state.set(self.offsets.lengths[stage], word(0))
                        f.call("void", self.names[stage], state.address, word(0), waiting)
                        f.branch(polling.has_raised(f), end)
                        if earlier := [s for s in queued[: at + 1] if s in stage.successors]:
                            f.jump(labels[earlier[0]])
            f.enter(end)
        f.do("ret void")


class _StageWriter:
    """Writes a function that takes the lanes from `start` to `stop` through a stage."""

    def __init__(self, kernel: Kernel, stage: Stage) -> None:
        f = Function(kernel.module, kernel.names[stage], "void", ["ptr", "i64", "i64"])
        self.emitter = emitter = MaskEmitter(kernel.host, f, kernel.vectors_in_flight(stage))
        self.function, self.group, self.state = f, emitter.group, RunState(f)
        self.stages, self.offsets, self.stage = kernel.stages, kernel.offsets, stage
        self.values, self.read = emitter.values, emitter.read
        ops = operations(stage.body)
        emitter.overrides = {
            op: self._leave
            for op in ops
            if op.attrs.get("target", op) is None or self.stages.destination(op)
        }
        with f.in_prologue():
            for value in stage.shared:
                self.values[value] = self._shared_input(value, self.offsets.inputs[value])
        _, self.start, self.stop = f.parameters
        self.position: Ref | None = None  # of the group in the tile, while its lanes are in order
        self.lengths = {
            to: f.local(self.state.get(self.offsets.lengths[to])) for to in stage.successors
        }

    def write_entry(self) -> None:
        group, f = self.group, self.function
        last = f.binary("sub", self.state.get(Field.SIZE), group.size)
        with f.counting(self.start, self.stop, group.size) as start:
            # The last group overlaps the one before, rather than read past the end.
            self.position = f.intrinsic("i64", "smin.i64", start, last)
            for value, field in self.offsets.inputs.items():
                if value.op.attrs["mode"] == "varying":
                    array = self.state.fixed(field, "ptr")
                    self.values[value] = arrays.load(group, value.kind, array, self.position)
            group.begin(group.constant(True))
            self._write_group(group.splat(self.position, INT) + group.places())
        self._finish()

    def write_queued(self) -> None:
        """Lanes may rejoin the queue that is being read, since they never overtake the reader."""
        group, f = self.group, self.function
        with f.counting(self.start, self.stop, group.size) as start:
            group.begin(group.places() < group.splat(f.binary("sub", self.stop, start), INT))
            lanes, *columns = map(self.state.at, self.offsets.queues[self.stage])
            for value, column in zip(self.stage.columns, columns, strict=True):
                self.values[value] = arrays.load_appended(group, value.kind, column, start)
            self._write_group(arrays.load(group, INT, lanes, start))
        self._finish()

    def _write_group(self, lanes: Vector) -> None:
        group, state = self.group, self.state
        if self.stage.turn_work or any(
            op.type in (o.While, o.Call) for op in operations(self.stage.body)
        ):
            arrays.store(lanes, state.at(self.offsets.lanes), word(0))
        self.lanes, self.unaccounted = lanes, Variable(group.live)
        if self.stage.turn_work:
            polling.spend(group, self.offsets, self.stage.turn_work)
        self.emitter.block(self.stage.body)
        with group.only(self.unaccounted.get(), rarely=True):
            column = (lanes, state.get(Field.GIVEN_UP, "ptr"))
            state.set(
                Field.GIVEN_UP_LENGTH, arrays.append([column], state.get(Field.GIVEN_UP_LENGTH))
            )

    def _finish(self) -> None:
        for stage, length in self.lengths.items():
            self.state.set(self.offsets.lengths[stage], self.function.load("i64", length))
        self.function.do("ret void")

    def _shared_input(self, value: Value, field: int) -> Vector | Table:
        if value.op.attrs["mode"] == "table":
            return Table(value.kind, self.state.get(field, "ptr"), self.state.get(field + 1))
        bits = self.group.splat(self.state.get(field), INT)
        return (
            bits != 0 if value.kind is BOOL else bits.view(FLOAT) if value.kind is FLOAT else bits
        )

    def _leave(self, op: Operation) -> Sequence[Vector]:
        if not (stage := self.stages.destination(op)):
            self._write_results([self.read(value) for value in op.inputs])
        elif op.type is o.While:
            return self._write_loop(op)
        else:
            given = dict(zip(stage.parameters, op.inputs, strict=True))
            self._send(stage, [self.read(given.get(value, value)) for value in stage.columns])
        self.group.end()
        return []

    def _write_loop(self, op: Operation) -> Sequence[Vector]:
        """Turn while most lanes run, then send the rest round again. A lone group runs on."""
        group, f = self.group, self.function
        alone = f.binary("icmp sle", self.stop, group.size)
        few = f.emit("i64", f"select {alone}, i64 0, i64 {int(group.size * _REPACK_AT)}")
        running, state = self.emitter.turns(op, few)
        given = dict(zip(self.stage.parameters, [group.constant(True), *state[1:]], strict=True))
        with group.only(running, skip=False):
            self._send(self.stage, [given.get(v) or self.read(v) for v in self.stage.columns])
        group.live &= ~running
        return state

    def _account(self) -> Vector:
        """The lanes that leave the stage here in good order."""
        leaving = self.group.sift(self.group.live)
        self.unaccounted.set(self.unaccounted.get() ^ leaving)
        return leaving

    def _send(self, stage: Stage, values: Sequence[Vector]) -> None:
        group, f, length = self.group, self.function, self.lengths[stage]
        with group.only(self._account()):
            places = map(self.state.at, self.offsets.queues[stage])
            columns = list(zip([self.lanes, *values], places, strict=True))
            f.store(arrays.append(columns, f.load("i64", length)), length)

    def _write_results(self, results: Sequence[Vector]) -> None:
        self._account()
        for field, result in enumerate(results, self.offsets.outputs):
            array = self.state.fixed(field, "ptr")
            if self.position:
                arrays.store(result, array, self.position)
            else:
                arrays.scatter(result, array, self.lanes, self.state.at(Field.BIN))
