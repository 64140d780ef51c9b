"""The function for one stage, which takes vectors of lanes through it."""

from collections.abc import Iterator, Sequence
from contextlib import contextmanager
from functools import partial

from autograph_runtime.engines.llvm import arrays
from autograph_runtime.engines.llvm.assembly import Function, Ref, word
from autograph_runtime.engines.llvm.costs import has_long_latency
from autograph_runtime.engines.llvm.masks import MaskEmitter
from autograph_runtime.engines.llvm.vectors import BOOL, INT, Variable, Vector, kind_of
from autograph_runtime.engines.native.host import Host
from autograph_runtime.engines.native.stage_writer import StageWriter
from autograph_runtime.engines.native.stages import Stage
from autograph_runtime.engines.native.state import LARGEST_GROUP, Field
from autograph_runtime.ir import Kind, Operation, Value
from autograph_runtime.ir import opcodes as o
from autograph_runtime.ir.analysis.uses import operations

_MOST = 0.75  # of a group: so many lanes take a loop or an arm without a detour
_COLUMN_WORK, _DISORDER_WORK = 10, 30  # what a queue costs a vector, and the first one besides
# In the instructions of `costs`: past these sizes, fewer vectors are in flight.
_SHORT_LOOP, _LONG_LOOP = 25, 150
_SHORT_GRAPH, _LARGE_STAGE, _LARGE_GRAPH = 450, 600, 3000
_CACHED_LANES = 1 << 18  # in a tile. The results of more would leave the cache before their use
_AHEAD = 256  # lanes, by which the first stage asks for memory early
_MAKE_REQUESTS = (o.While, o.Call, o.Invoke)


def _vectors_in_flight(host: Host, stage: Stage) -> int:
    """A loop's turn waits for the one before, so a short one needs other work beside it.

    More vectors than that takes only spill registers and lengthen compilation.
    """
    ops, code = operations(stage.body), host.estimates.size(stage.body.operations)
    loops = [op for op in ops if op.type is o.While]
    if host.stages.size > _LARGE_GRAPH or (code > _LARGE_STAGE and not (loops or stage.turn_work)):
        return 1
    if not loops and host.stages.size <= _SHORT_GRAPH and host.target.registers >= 32:
        functions = sum(bool(op.primitive and op.primitive.inexact) for op in ops)
        return 4 if functions > 1 else 2  # each may wait for the one before
    if not loops or code > _LONG_LOOP or any(op.type is o.Invoke for op in ops):
        return 2
    held = 2 + max(len(stage.columns), *(len(loop.inputs) for loop in loops))
    vectors = max(2, min(host.target.registers // held, 4))
    if host.target.has_predicates:
        divisions = max(sum(op.type is o.Div for op in loop.walk()) for loop in loops)
        vectors = min(vectors, 3 if divisions > 1 else 4)  # three keep the divider busy
    elif any(map(has_long_latency, loops)):
        vectors = min(2 * vectors, 6 if code < _SHORT_LOOP else 4)
    else:  # masks take registers too
        vectors -= vectors % 2
    return min(vectors, LARGEST_GROUP // host.target.width)


class VectorWriter(StageWriter):
    _emitter: MaskEmitter

    def __init__(self, host: Host, stage: Stage, name: str) -> None:
        f = Function(host.module, name, "void", ["ptr", "i64", "i64"])
        super().__init__(host, MaskEmitter(host, f, _vectors_in_flight(host, stage)), [stage])
        self._stage, self._is_alone = stage, len(host.stages.all) == 1
        for arm, to in stage.detours.items():
            self._emitter.detours[arm] = partial(self._detour, to)
        self._backward = Ref("i1", "false")  # whether the groups are taken last first
        self._position: Ref | None = None  # of the group in the tile, while its lanes are in order
        self._lengths = {
            to: f.local(self._state.get(self._offsets.queues[to].length)) for to in stage.successors
        }

    def call(self, caller: Function, stage: Stage, start: Ref, stop: Ref) -> None:
        caller.call("void", self.function.name, caller.parameters[0], start, stop)

    def write(self) -> None:
        group, f, stage = self.group, self.function, self._stage
        with self._each_group() as start:
            take = self._take_queued if stage in self._offsets.queues else self._take_inputs
            group.begin(take(start))
            if stage.turn_work or any(op.type in _MAKE_REQUESTS for op in operations(stage.body)):
                arrays.store(self._lanes, self._state.at(self._offsets.lanes), word(0))
            if stage.turn_work:
                self._host.spend(group, stage.turn_work)
            self._emitter.block(stage.body)
            self._list_given_up()
        for to, length in self._lengths.items():
            self._state.set(self._offsets.queues[to].length, f.load("i64", length))
        if self._is_alone:
            f.do("fence seq_cst")  # for the stores that went past the caches
        f.leave()

    @contextmanager
    def _each_group(self) -> Iterator[Ref]:
        """A loop over the groups' starts, laid out to suit the stores of the first result."""
        f, size, results = self.function, self.group.size, self._host.stages.graph.root.results
        if not (self._is_alone and results):
            with f.counting(self._start, self._stop, size) as start:
                yield start
            return
        array = self._state.fixed(self._offsets.outputs[0], "ptr")
        forward, backward = (self._streams(array, Ref("i1", way)) for way in ("false", "true"))
        with f.in_prologue():
            self._backward = f.select(forward, self._backward, backward)
        first = self._aligned_start(array, kind_of(results[0]))
        end = f.binary("sub", self._stop, 1)
        last = f.binary("sub", end, f.binary("urem", f.binary("sub", end, first), size))
        with f.counting(first, self._stop, size) as start:
            yield f.select(
                self._backward, f.binary("sub", f.binary("add", first, last), start), start
            )

    def _aligned_start(self, result: Ref, kind: Kind) -> Ref:
        """Somewhat before the start, so that the vectors of a result fill cache lines."""
        f = self.function
        items = f.binary("udiv", f.cast("ptrtoint", result, "i64"), kind.dtype.itemsize)
        excess = f.select(self._is_vast(), f.binary("urem", items, self.group.width), word(0))
        return f.binary("sub", self._start, excess)

    def _is_vast(self) -> Ref:
        return self.function.binary("icmp sgt", self._state.fixed(Field.SIZE), _CACHED_LANES)

    def _streams(self, result: Ref, backward: Ref) -> Ref:
        """Whether a result's stores had best go past the caches."""
        f = self.function
        with f.in_prologue():
            wanted = self._is_vast()
            for _, at in self._arrays_read():
                is_clear = arrays.is_clear_of(f, result, self._state.fixed(at, "ptr"), backward)
                wanted = f.binary("and", wanted, is_clear)
        return wanted

    def _arrays_read(self) -> list[tuple[Value, int]]:
        inputs, used = self._offsets.inputs.items(), self._host.used
        return [(v, at) for v, at in inputs if v in used and v.op.attrs["mode"] == "varying"]

    def _elements(self) -> Vector:
        return self._lanes

    def _prefetch(self, position: Ref) -> None:
        """The processor's own guesses begin afresh on every page, and after each pause for work."""
        host, offsets = self._host, self._offsets
        fields = [(value, at, False) for value, at in self._arrays_read()]
        if not self._is_alone:  # a lone stage writes past the caches
            results = zip(host.stages.graph.root.results or (), offsets.outputs, strict=True)
            fields += [(value, at, True) for value, at in results]
        for value, at, writing in fields:
            array = self._state.fixed(at, "ptr")
            arrays.prefetch(self.group, kind_of(value), array, position, writing)

    # These return the lanes that are live.

    def _take_inputs(self, start: Ref) -> Vector:
        """The first and last groups overlap their neighbours, rather than read outside."""
        group, f, state = self.group, self.function, self._state
        last = f.binary("sub", state.fixed(Field.SIZE), group.size)
        inside = f.intrinsic("i64", "smax.i64", start, word(0))
        self._position = f.intrinsic("i64", "smin.i64", inside, last)
        ahead = f.select(self._backward, word(-_AHEAD), word(_AHEAD))
        self._prefetch(f.binary("add", self._position, ahead))
        self._emitter.values.update(self._load_inputs(self._position))
        self._lanes = lanes = group.splat(self._position, INT) + group.places()
        if not any(stage.call_out for stage in self._host.stages.all):
            return group.constant(True)
        is_new = lanes >= group.splat(start, INT)  # Python is called once for each lane
        return is_new & (lanes < group.splat(state.fixed(Field.LANES), INT))

    def _take_queued(self, start: Ref) -> Vector:
        group, queue = self.group, self._offsets.queues[self._stage]
        self._call_out(self._stage, start)
        self._emitter.values.update(self._load_columns(self._stage, start))
        self._lanes = arrays.load(group, INT, self._state.at(queue.lanes), start)
        return group.places() < group.splat(self.function.binary("sub", self._stop, start), INT)

    # Ways out

    def _depart(self, op: Operation) -> Sequence[Vector]:
        if op.type is o.While and (head := self._departures[op]):
            return self._write_loop(op, head)
        return super()._depart(op)

    def _are_most(self, lanes: Vector) -> Ref:
        count = self.group.count(lanes)
        return self.function.binary("icmp ugt", count, int(self.group.size * _MOST))

    def _detour(self, stage: Stage) -> None:
        group, lanes = self.group, self.group.live
        staying = Variable(lanes)
        with self.function.when(self.function.binary("xor", self._are_most(lanes), 1)):
            self._send(stage, [self._read(value) for value in stage.columns])
            staying.set(group.constant(False))
        group.live = staying.get()
        self._emitter.skip_if_idle()

    def _write_loop(self, op: Operation, head: Stage) -> Sequence[Vector]:
        """Turn until idle lanes have wasted what a queue would cost. A lone group runs on.

        It goes by the count of the turn before. The processor cannot guess where the loop ends,
        but it then finds out while the last turn is still running.
        """
        group, f, host = self.group, self.function, self._host
        work = host.estimates.turn_work(op.blocks[0])
        price = _COLUMN_WORK * (2 + len(head.columns)) + _DISORDER_WORK * bool(self._position)
        wasted, counted = f.local(word(0)), f.local(word(group.size))

        def goes_on(running: Vector) -> Ref:
            count = f.load("i64", counted)
            f.store(left := group.count(running), counted)
            idle = f.binary("sub", word(group.size), count)
            if not self._position:
                idle = f.select(f.binary("icmp sle", self._stop, group.size), word(0), idle)
            f.store(total := f.binary("add", f.load("i64", wasted), idle), wasted)
            loss, cost = f.binary("mul", total, work), f.binary("mul", count, price)
            return f.binary("and", f.binary("icmp ne", left, 0), f.binary("icmp ult", loss, cost))

        begins = self._are_most if self._position else group.any
        running, state = self._emitter.turns(op, begins, goes_on)
        given = dict(zip(head.parameters, [group.constant(True), *state[1:]], strict=True))
        with group.only(running, skip=False):
            self._send(head, [given.get(value) or self._read(value) for value in head.columns])
        group.live &= ~running
        self._emitter.skip_if_idle()
        return state

    def _send(self, stage: Stage, values: Sequence[Vector]) -> None:
        f, length = self.function, self._lengths[stage]
        is_loop = self._stage in self._stage.successors  # a group then sends lanes both ways
        with self.group.only(self.group.retire(), skip=not is_loop):
            f.store(self._append(stage, values, f.load("i64", length)), length)

    def _write_result(self, result: Vector, array: Ref) -> None:
        if self._position and self._is_alone and result.kind is not BOOL:
            arrays.stream(result, array, self._position, self._streams(array, self._backward))
        elif self._position:
            arrays.store(result, array, self._position)
        else:
            arrays.scatter(result, array, self._lanes, self._state.at(Field.BIN))
