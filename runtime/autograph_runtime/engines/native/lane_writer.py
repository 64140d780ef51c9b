"""The function for several stages, which takes one lane at a time through them.

A lone lane gains nothing by waiting for others, so it jumps from stage to stage. It joins a queue
only for a call-out, or for a stage in another function. A call-out that it passes by costs nothing.
"""

from collections.abc import Sequence

from autograph_runtime.engines.llvm import arrays
from autograph_runtime.engines.llvm.assembly import Function, Ref, word
from autograph_runtime.engines.llvm.branches import BranchEmitter, Meeting
from autograph_runtime.engines.llvm.vectors import Variable, Vector, kinds_of
from autograph_runtime.engines.native.host import Host
from autograph_runtime.engines.native.stage_writer import StageWriter
from autograph_runtime.engines.native.stages import Stage
from autograph_runtime.engines.native.state import Field
from autograph_runtime.ir.memory import LANE_WORDS


class LaneWriter(StageWriter):
    """The function's last parameter is the place in `stages` where the lanes come in."""

    def __init__(self, host: Host, stages: Sequence[Stage], name: str) -> None:
        f = Function(host.module, name, "void", ["ptr", "i64", "i64", "i64"])
        super().__init__(host, BranchEmitter(host, f), stages)
        self._tops = {
            stage: Meeting(self.group, kinds_of(stage.columns))
            for stage in stages
            if not stage.call_out
        }

    def call(self, caller: Function, stage: Stage, start: Ref, stop: Ref) -> None:
        place = word(self.stages.index(stage))
        caller.call("void", self.function.name, caller.parameters[0], start, stop, place)

    def write(self) -> None:
        group, f, state = self.group, self.function, self._state
        ways_in = {
            stage: f.label()
            for stage in self.stages
            if stage is self._host.stages.all[0] or stage in self._offsets.queues
        }
        with f.counting(self._start, self._stop, 1) as start:
            group.begin(group.live)
            self._needed = Variable(self._field(Field.SCRATCH))  # the scratch that queued lanes use
            f.switch(f.parameters[3], {self.stages.index(s): at for s, at in ways_in.items()})
            for stage in self.stages:
                if stage in ways_in:
                    f.enter(ways_in[stage])
                    self._take_lane(stage, start)
                if top := self._tops.get(stage):
                    if stage in ways_in:
                        top.arrive([self._read(value) for value in stage.columns])
                    self._emitter.values.update(zip(stage.columns, top.open(), strict=True))
                if stage.turn_work:
                    self._host.spend(group, stage.turn_work)
                self._emitter.block(stage.body)
            self._list_given_up()
            free = self._needed.get().apply("smax", self._field(Field.SCRATCH_START))
            state.set(Field.SCRATCH, free.parts[0])
            self._host.spend(group, 1)  # a lane may copy and fill much without a loop
        f.leave()

    def _take_lane(self, stage: Stage, start: Ref) -> None:
        f, state = self.function, self._state
        lane, share = start, word(LANE_WORDS)
        if queue := self._offsets.queues.get(stage):
            self._call_out(stage, start)
            lane, share = (
                f.load("i64", f.offset(state.at(column), start))
                for column in (queue.lanes, queue.shares)
            )
        state.set(self._offsets.lanes, lane)
        state.set(Field.SHARE, share)
        given = self._load_columns(stage, start) if queue else self._load_inputs(start)
        self._emitter.values.update(given)

    def _elements(self) -> Vector:
        return self._field(self._offsets.lanes)

    def _send(self, stage: Stage, values: Sequence[Vector]) -> None:
        if top := self._tops.get(stage):
            return top.arrive(values)
        f, state, queue = self.function, self._state, self._offsets.queues[stage]
        self.group.retire()
        length = state.get(queue.length)
        f.store(state.get(Field.SHARE), f.offset(state.at(queue.shares), length))
        state.set(queue.length, self._append(stage, values, length))
        self._needed.set(self._field(Field.SCRATCH))

    def _write_result(self, result: Vector, array: Ref) -> None:
        arrays.store(result, array, self._elements().parts[0])
