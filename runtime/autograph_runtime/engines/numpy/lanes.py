"""Which lanes generated code is working on, and what becomes of those that drop out."""

from collections.abc import Sequence
from typing import Any

import numpy as np

from autograph_runtime.engines import Tile
from autograph_runtime.engines.calling import call_python
from autograph_runtime.engines.numpy.arrays import count, items, overlay
from autograph_runtime.ir import Cause, Operation
from autograph_runtime.ir.causes import Stop
from autograph_runtime.ir.definition import Primitive
from autograph_runtime.ir.external import call_lane
from autograph_runtime.ir.primitives.evaluate import evaluate, python_result


class Lanes:
    """The lanes of a tile, branch, loop or call. Its arrays have `size` items.

    `index` gives each item's position in the parent's arrays, or is None if that is the same.
    `live` marks the `alive` items that count, or is None if all do. The others hold arbitrary
    values and run on through plain arithmetic. A mask is replaced, never changed, so it can be
    shared.
    """

    __slots__ = ("tile", "parent", "index", "size", "live", "alive", "scope", "outputs")

    def __init__(
        self,
        tile: Tile,
        parent: "Lanes | None",
        index: Any,
        size: int,
        live: Any = None,
        alive: int | None = None,
    ) -> None:
        self.tile, self.parent, self.index, self.size, self.live = tile, parent, index, size, live
        self.alive = size if alive is None else alive
        self.scope: Operation | None = None
        self.outputs: Sequence[np.ndarray] = ()

    def positions(self) -> np.ndarray:
        return np.arange(self.size) if self.live is None else self.live.nonzero()[0]

    def is_whole(self) -> bool:
        """Whether these are all the items of the parent's arrays."""
        return self.index is None and self.live is None

    def fork(self) -> "Lanes":
        """The same lanes, in a set that they can leave while staying in this one."""
        return Lanes(self.tile, self, None, self.size, self.live, self.alive)

    # Branches

    def split(self, test: Any, in_place: float) -> "Lanes | None":
        """Move the lanes that pass `test` from this fork to an arm, if there are any.

        They are packed together, unless they make up the share `in_place` of the items.
        """
        if test is True or test is False:
            return self.remainder(in_place) if test else None
        taken = test if self.live is None else test & self.live
        number = int(count(taken))
        if not number:
            return None
        self.live = ~taken if self.live is None else self.live ^ taken
        self.alive -= number
        return self._arm(taken, number, in_place)

    def skip(self, test: Any) -> None:
        """Drop the lanes that pass `test` from this fork: their arm has nothing to do."""
        if test is True:
            self.alive = 0
        elif test is not False:
            self.live = ~test if self.live is None else self.live > test
            self.alive = int(count(self.live))

    def remainder(self, in_place: float) -> "Lanes | None":
        """Move all the lanes that are left in this fork to an arm."""
        number, self.alive = self.alive, 0
        return self._arm(self.live, number, in_place) if number else None

    def _arm(self, taken: Any, number: int, in_place: float) -> "Lanes":
        if number == self.size:
            return Lanes(self.tile, self.parent, None, number)
        if number >= in_place * self.size:
            return Lanes(self.tile, self.parent, None, self.size, taken, number)
        return Lanes(self.tile, self.parent, taken.nonzero()[0], number)

    def gather(self, values: np.ndarray, buffer: np.ndarray | None) -> np.ndarray:
        """This set's items of an array of the parent's."""
        return values if self.index is None else values.take(self.index, None, buffer, "wrap")

    def scatter(self, target: np.ndarray, values: Any) -> None:
        """Write the live lanes' values into an array of the parent's."""
        if target is values:
            return
        if self.index is not None:
            target[self.index] = values
        elif self.live is None:
            target[...] = values
        elif self.alive:
            overlay(target, self.live, self.alive, values)

    def spread(self, target: np.ndarray, values: Any) -> None:
        """Like `scatter`, where the other items of `target` do not matter."""
        if target is not values:
            target[... if self.index is None else self.index] = values

    # Leaving early

    def open(self, scope: Operation, outputs: Sequence[np.ndarray]) -> "Lanes":
        lanes = self.fork()
        lanes.scope, lanes.outputs = scope, outputs
        return lanes

    def leave(self, scope: Operation, results: Sequence[Any], positions: Any = None) -> None:
        """Send these lanes, or all, out of `scope` with their items of `results`."""
        if not self.alive:
            return
        here = there = self.positions() if positions is None else positions
        lanes = self
        while lanes.scope is not scope:
            there = lanes._retire(there)
            assert lanes.parent is not None
            lanes = lanes.parent
        lanes._retire(there)
        for output, result in zip(lanes.outputs, results, strict=True):
            output[there] = items(result, here)

    def _retire(self, positions: np.ndarray) -> np.ndarray:
        """Mark live lanes as gone, and return their positions in the parent."""
        self.live = np.ones(self.size, np.bool_) if self.live is None else self.live.copy()
        self.live[positions] = False
        self.alive -= len(positions)
        return positions if self.index is None else self.index[positions]

    def bail(self, positions: np.ndarray, cause: Cause) -> None:
        lanes: Lanes | None = self
        while lanes is not None:
            positions, lanes = lanes._retire(positions), lanes.parent
        self.tile.bail(np.sort(positions), cause)

    def bail_where(self, failing: Any, cause: Cause) -> None:
        if self.alive and count(failing):
            positions = self._among(failing)
            if len(positions):
                self.bail(positions, cause)

    def _among(self, mask: Any) -> np.ndarray:
        if not np.ndim(mask):
            return self.positions()
        positions: np.ndarray = (mask if self.live is None else mask & self.live).nonzero()[0]
        return positions

    def poll(self, positions: Any = None) -> None:
        """Tell the tile which is the first of these lanes, or of all that are live."""
        lanes: Lanes | None = self
        positions = self.positions() if positions is None else positions
        while lanes is not None:
            if lanes.index is not None:
                positions = lanes.index[positions]
            lanes = lanes.parent
        self.tile.poll(int(positions.min()))

    # Checks

    def check(self, op: Operation, result: Any, *operands: Any) -> None:
        """Make the checks of `op` lane by lane. Without a `result`, it is computed if needed."""
        assert op.primitive is not None and op.primitive.array is not None
        operands = tuple(map(np.asarray, operands))
        for check in op.checks:
            if result is None and check.reads_result:
                result = np.empty(self.size, op.primitive.result.dtype)
                op.primitive.array(*operands, out=result)
            failing = check.fails(result, *operands)
            if not check.patch:
                self.bail_where(failing, op.cause(check))
            elif self.alive and count(failing):
                positions = self._among(failing)
                columns = [np.broadcast_to(a, self.size)[positions].tolist() for a in operands]
                result[positions] = _patched(op.primitive, columns)

    def evaluate(self, op: Operation, *operands: Any) -> Any:
        """A primitive on uniform operands. If it fails, it fails for every lane."""
        try:
            return evaluate(op, *operands)
        except Stop as stop:
            self.bail_where(True, stop.cause)
            return op.outputs[0].kind.zero

    def call(
        self, op: Operation, operands: Sequence[np.ndarray], outputs: Sequence[np.ndarray]
    ) -> None:
        """Call Python for each live lane. Uniform operands come as arrays without dimensions."""
        if not self.alive:
            return
        positions, results = self.positions(), outputs
        if self.live is not None:
            whole = op.attrs.get("tables", ())
            operands = [
                a[positions] if a.ndim and at not in whole else a for at, a in enumerate(operands)
            ]
            results = [np.empty(len(positions), out.dtype) for out in outputs]

        def fail(places: np.ndarray, cause: Cause) -> None:
            self.bail(positions[places], cause)

        call_python(op, operands, results, len(positions), self.tile, fail, self.poll)
        if results is not outputs:
            for out, result in zip(outputs, results, strict=True):
                out[positions] = result

    def call_lane(self, op: Operation, *operands: Any) -> list[Any]:
        """An `External` operation on uniform operands."""
        try:
            if self.alive:
                self.tile.before_calls()
                return call_lane(op, *operands)
        except Stop as stop:
            self.bail_where(True, stop.cause)
        return [value.kind.zero for value in op.outputs]


def _patched(row: Primitive, columns: list[list[Any]]) -> list[Any]:
    try:
        return list(map(row.python, *columns))
    except (ArithmeticError, ValueError):  # a lane whose failure is checked later, or not at all
        return [python_result(row, lane) or 0 for lane in zip(*columns, strict=True)]
