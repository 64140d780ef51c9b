"""The module for a graph: a function for each stage, and `run`, which takes a tile through them."""

from collections.abc import Sequence
from typing import Any

from autograph_runtime.engines.native import breathing, memory
from autograph_runtime.engines.native.control import Writer
from autograph_runtime.engines.native.costs import has_long_latency, size
from autograph_runtime.engines.native.frame import BATCH, LARGEST_GROUP, Frame, Layout, Slot
from autograph_runtime.engines.native.ir import Function, Module, Ref, word
from autograph_runtime.engines.native.stages import Plan, Stage
from autograph_runtime.engines.native.tables import Table
from autograph_runtime.engines.native.target import Target
from autograph_runtime.engines.native.vectors import BOOL, FLOAT, INT, Group, Variable, Vector
from autograph_runtime.ir import Graph, Operation, Value
from autograph_runtime.transforms.optimize.uses import operations

_REPACK_AT = 0.625  # the share of a group that is still running
# In the instructions of `costs`: past these sizes, fewer vectors are in flight.
_SHORT_LOOP, _LONG_LOOP, _LARGE_STAGE, _LARGE_GRAPH = 25, 150, 300, 3000


class Kernel:
    def __init__(self, graph: Graph, target: Target) -> None:
        self.target = target
        self.plan = Plan(graph)
        self.layout = Layout(self.plan)
        self.module = Module()
        ops = operations(graph.root)
        blocks = [graph.root, *(block for op in ops for block in op.blocks)]
        self.used = {value for op in ops for value in op.inputs}
        self.used.update(value for block in blocks for value in block.results or ())
        self.names = {stage: f"@stage{i}" for i, stage in enumerate(self.plan.stages)}
        self.is_small = size(graph.root.operations) < _LARGE_GRAPH
        entry, *queued = (_StageWriter(self, stage) for stage in self.plan.stages)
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
        loops = [op for op in operations(stage.body) if op.type == "While"]
        if not loops or code > _LONG_LOOP:
            return 2
        held = 2 + max(len(stage.columns), *(len(loop.inputs) for loop in loops))
        vectors = max(2, min(self.target.registers // held, 4))
        if any(map(has_long_latency, loops)):
            vectors = min(2 * vectors, 6 if code < _SHORT_LOOP else 4)
        if stage is self.plan.stages[0]:  # its groups must fill a batch exactly
            vectors = 4 if vectors >= 4 else 2
        return min(vectors, LARGEST_GROUP // self.target.width)

    def _write_run(self) -> None:
        """For each batch, run the earliest stage that has lanes waiting until none has."""
        f = Function(self.module, "@run", "void", ["ptr"])
        frame, (entry, *queued) = Frame(f), self.plan.stages
        frame.set(Slot.STACK, f.cast("ptrtoint", f.local(word(0)), "i64"))
        labels, end, lanes = {stage: f.label() for stage in queued}, f.label(), frame.get(Slot.SIZE)
        with breathing.without_gil(f):
            with f.counting(word(0), lanes, BATCH) as start:
                stop = f.intrinsic("i64", "smin.i64", f.binary("add", start, BATCH), lanes)
                f.call("void", self.names[entry], frame.address, start, stop)
                f.branch(breathing.has_raised(f), end)
                for at, stage in enumerate(queued):
                    f.enter(labels[stage])
                    waiting = frame.get(self.layout.lengths[stage])
                    with f.when(f.binary("icmp ne", waiting, 0)):
                        frame.set(self.layout.lengths[stage], word(0))
                        f.call("void", self.names[stage], frame.address, word(0), waiting)
                        f.branch(breathing.has_raised(f), end)
                        if earlier := [s for s in queued[: at + 1] if s in stage.successors]:
                            f.jump(labels[earlier[0]])
            f.enter(end)
        f.do("ret void")


class _StageWriter(Writer):
    """Writes a function that takes the lanes from `start` to `stop` through a stage."""

    def __init__(self, kernel: Kernel, stage: Stage) -> None:
        f = Function(kernel.module, kernel.names[stage], "void", ["ptr", "i64", "i64"])
        group = Group(f, kernel.target, kernel.vectors_in_flight(stage))
        super().__init__(group, kernel.layout, kernel.used)
        self.plan, self.stage = kernel.plan, stage
        _, self.start, self.stop = f.parameters
        self.position: Ref | None = None  # of the group in the tile, while its lanes are in order
        self.lengths = {
            to: f.local(self.frame.get(self.layout.lengths[to])) for to in stage.successors
        }

    def write_entry(self) -> None:
        group, f = self.group, self.function
        last = f.binary("sub", self.frame.get(Slot.SIZE), group.size)
        with f.counting(self.start, self.stop, group.size) as start:
            # The last group overlaps the one before, rather than read past the end.
            self.position = f.intrinsic("i64", "smin.i64", start, last)
            for value, slot in self.layout.inputs.items():
                if value.op.attrs["mode"] == "varying":
                    array = self.frame.fixed(slot, "ptr")
                    self.values[value] = memory.load(group, value.kind, array, self.position)
            group.begin(group.constant(True))
            self._write_group(group.splat(self.position, INT) + group.places())
        self._finish()

    def write_queued(self) -> None:
        """Lanes may rejoin the queue that is being read, since they never overtake the reader."""
        group, f = self.group, self.function
        with f.counting(self.start, self.stop, group.size) as start:
            group.begin(group.places() < group.splat(f.binary("sub", self.stop, start), INT))
            lanes, *columns = map(self.frame.at, self.layout.queues[self.stage])
            for value, column in zip(self.stage.columns, columns, strict=True):
                self.values[value] = memory.load_appended(group, value.kind, column, start)
            self._write_group(memory.load(group, INT, lanes, start))
        self._finish()

    def _write_group(self, lanes: Vector) -> None:
        group, frame = self.group, self.frame
        if self.stage.turn_work or any(
            op.type in ("While", "Call") for op in operations(self.stage.body)
        ):
            memory.store(lanes, frame.at(self.layout.lanes), word(0))
        self.lanes, self.unaccounted = lanes, Variable(group.live)
        if self.stage.turn_work:
            breathing.spend(group, self.layout, self.stage.turn_work)
        self.block(self.stage.body)
        with group.only(self.unaccounted.get(), rarely=True):
            column = (lanes, frame.get(Slot.GIVEN_UP, "ptr"))
            frame.set(
                Slot.GIVEN_UP_LENGTH, memory.append([column], frame.get(Slot.GIVEN_UP_LENGTH))
            )

    def _finish(self) -> None:
        for stage, length in self.lengths.items():
            self.frame.set(self.layout.lengths[stage], self.function.load("i64", length))
        self.function.do("ret void")

    def read(self, value: Value) -> Any:
        if value not in self.values and (slot := self.layout.inputs.get(value)):
            with self.function.in_prologue():
                self.values[value] = self._shared_input(value, slot)
        return super().read(value)

    def _shared_input(self, value: Value, slot: int) -> Vector | Table:
        if value.op.attrs["mode"] == "table":
            return Table(value.kind, self.frame.get(slot, "ptr"), self.frame.get(slot + 1))
        bits = self.group.splat(self.frame.get(slot), INT)
        return (
            bits != 0 if value.kind is BOOL else bits.view(FLOAT) if value.kind is FLOAT else bits
        )

    def operation(self, op: Operation) -> Sequence[Vector]:
        if op.type == "Return":
            self._write_results([self.read(value) for value in op.inputs])
        elif not (stage := self.plan.destination(op)):
            return super().operation(op)
        elif op.type == "While":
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
        running, state = self.turns(op, few)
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
            places = map(self.frame.at, self.layout.queues[stage])
            columns = list(zip([self.lanes, *values], places, strict=True))
            f.store(memory.append(columns, f.load("i64", length)), length)

    def _write_results(self, results: Sequence[Vector]) -> None:
        self._account()
        for slot, result in enumerate(results, self.layout.outputs):
            array = self.frame.fixed(slot, "ptr")
            if self.position:
                memory.store(result, array, self.position)
            else:
                memory.scatter(result, array, self.lanes, self.frame.at(Slot.BIN))
