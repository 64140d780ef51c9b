"""Python's side of one run: it serves the requests of native code, and reports lanes that left."""

from collections.abc import Callable, Sequence
from typing import Any

import numpy as np

from autograph_runtime.engines import Tile
from autograph_runtime.engines.calling import call_python
from autograph_runtime.engines.native import requests
from autograph_runtime.engines.native.codec import CompiledCodec
from autograph_runtime.engines.native.handles import MOST_OBJECTS, Handles
from autograph_runtime.engines.native.host import CallOut, Host
from autograph_runtime.engines.native.state import Field
from autograph_runtime.ir import Cause, Constant, Graph, Kind, Operation, Value
from autograph_runtime.ir import opcodes as o
from autograph_runtime.ir.analysis.uniformity import varying_values
from autograph_runtime.ir.analysis.uses import operations
from autograph_runtime.ir.memory import LANE_WORDS
from autograph_runtime.ir.primitives.libm import exact_array

_FIRST_REGION = 1 << 11  # words
_LONG_UFUNC = 2e-3  # seconds. A call on arrays that takes so long is seldom holding the GIL


class Needs:
    """What a server has to know of its program. `objects` and `data` are None if it has none."""

    def __init__(self, graph: Graph, host: Host) -> None:
        self.inputs, self.offsets = graph.inputs, host.offsets
        self.causes, self.call_outs = host.causes, host.call_outs
        self.varying = varying_values(graph) if host.call_outs else set()
        values = [
            *graph.inputs,
            *host.used,
            *(v for op in operations(graph.root) for v in op.outputs),
        ]
        has_objects = any(value.kind is Kind.OBJECT for value in values)
        self.objects = np.fromiter([*host.objects, None], object) if has_objects else None
        self.data = np.concatenate([*host.data, [0]]) if host.has_memory else None


class Server:
    """`held` counts the seconds by `clock` of call-outs that no other thread could run beside."""

    __slots__ = ("handles", "held", "_needs", "_state", "_inputs", "_tile", "_clock", "_regions")

    def __init__(
        self,
        needs: Needs,
        state: np.ndarray,
        inputs: Sequence[Any],
        tile: Tile,
        clock: Callable[[], float],
    ) -> None:
        self._needs, self._state, self._inputs, self._tile = needs, state, inputs, tile
        self.held, self._clock = 0.0, clock
        self.handles = None if needs.objects is None else Handles(needs.objects, needs.inputs)
        if needs.data is not None:
            state[Field.DATA] = tile.arena.write(needs.data)
            state[Field.OWN : Field.KEPT_END + 1] = tile.arena.used
            self._regions = {
                Field.SCRATCH: _FIRST_REGION,
                Field.KEPT: _FIRST_REGION + 4 * tile.size,
            }
            self._locate_arena()

    def serve(self) -> None:
        state, tile = self._state, self._tile
        request, count = state[Field.REQUEST : Field.COUNT + 1].tolist()
        match request:
            case requests.POLL:
                if tile.due():
                    running = state[self._needs.offsets.running :][:count]
                    tile.poll(min(int(running.min()), tile.size - 1))
            case requests.MORE_SCRATCH:
                state[Field.SCRATCH_START] = self._new_region(Field.SCRATCH, count)
            case requests.MORE_KEPT:
                self._new_region(Field.KEPT, count)
            case requests.REPORT:
                self.report()
            case _:
                self.report()  # no call is made for an element after one that fails
                began = self._clock()
                self._call_out(call_out := self._needs.call_outs[request], count)
                seconds = self._clock() - began
                if seconds < _LONG_UFUNC or not call_out.op.attrs.get("on_arrays"):
                    self.held += seconds
        if self._needs.data is not None:
            self._locate_arena()

    def report(self) -> None:
        """Pass on the lanes that have been given up since the last report."""
        state, tile = self._state, self._tile
        if not (count := state[Field.GIVEN_UP]):
            return
        state[Field.GIVEN_UP] = 0
        statuses, lanes = np.divmod(state[self._needs.offsets.given_up :][:count], 1 << 32)
        real = lanes < tile.size
        for status in np.unique(statuses[real])[::-1].tolist():
            some = lanes[real & (statuses == status)]
            if cause := self._needs.causes[status]:
                tile.bail(some, cause)
            else:
                tile.hand_on(some)

    # Memory

    def _new_region(self, field: Field, wanted: int) -> int:
        words = max(wanted, self._regions[field])
        self._regions[field] = min(2 * words, LANE_WORDS)
        start = self._tile.arena.allocate(words)
        if field is Field.SCRATCH or self._state[field + 1] != start:  # else results run on
            self._state[field] = start
        self._state[field + 1] = start + words
        return start

    def _locate_arena(self) -> None:
        words = self._tile.arena.words
        self._state[Field.ARENA : Field.LAST_WORD + 1] = words.ctypes.data, len(words) - 1

    # Call-outs

    def _call_out(self, call_out: CallOut, count: int) -> None:
        """Run an operation for the waiting lanes, in the order of their elements."""
        state, tile, op = self._state, self._tile, call_out.op
        state[call_out.succeeded :][:count] = 0
        if self.handles and self.handles.count > MOST_OBJECTS:
            return
        lanes = state[call_out.lanes :][:count]
        places = lanes.argsort(kind="stable")[: np.count_nonzero(lanes < tile.size)]
        if not len(lanes := lanes[places]):
            return
        operands = [self._operand(value, call_out, places) for value in op.inputs]
        outputs = [np.empty(len(lanes), value.kind.dtype) for value in op.outputs]
        state[call_out.succeeded :][places] = -1

        def fail(failing: np.ndarray, cause: Cause) -> None:
            state[call_out.succeeded :][places[failing]] = 0
            tile.bail(lanes[failing], cause)

        if op.type is o.External:
            call_python(op, operands, outputs, len(lanes), tile, fail, lambda: tile.poll(lanes[0]))
        else:
            self._compute(op, [a if a.ndim else a.repeat(len(lanes)) for a in operands], outputs)
        for column, output in zip(call_out.outputs, outputs, strict=True):
            state[column:][places] = self._words(output)

    def _compute(
        self, op: Operation, operands: list[np.ndarray], outputs: list[np.ndarray]
    ) -> None:
        if op.type is o.Decode:
            outputs[0][:] = CompiledCodec(self._tile.arena).to_objects(*operands)
        elif op.type is o.Encode:  # the code will find that a long one passes its share
            outputs[0][:], outputs[1][:] = CompiledCodec(self._tile.arena).from_objects(*operands)
        elif op.primitive:
            with np.errstate(all="ignore"):
                exact_array(op.primitive)(*operands, out=outputs[0])

    def _operand(self, value: Value, call_out: CallOut, places: np.ndarray) -> np.ndarray:
        """An array of the lanes, or one without dimensions if they all have the same."""
        if value not in call_out.operands:
            if isinstance(value, Constant):
                shared, is_table = value.value, value.is_table
            else:
                shared = self._inputs[self._needs.inputs.index(value)]
                is_table = value.op.attrs["mode"] == "table"
            return shared if is_table else np.fromiter([shared], value.kind.dtype).reshape(())
        words = self._state[call_out.operands[value] :].take(places)
        is_uniform = value not in self._needs.varying and (words == words[0]).all()
        items = self._items(words[:1] if is_uniform else words, value.kind)
        return items.reshape(()) if is_uniform else items

    def _items(self, words: np.ndarray, kind: Kind) -> np.ndarray:
        if self.handles and kind is Kind.OBJECT:
            return self.handles.objects(words)
        return words != 0 if kind is Kind.BOOL else words.view(kind.dtype)

    def _words(self, items: np.ndarray) -> np.ndarray:
        if self.handles and items.dtype.hasobject:
            return self.handles.add(items)
        return -items.astype(np.int64) if items.dtype == bool else items.view(np.int64)
