"""Finish the last few lanes of a loop or a recursion in plain Python, one after another.

A ufunc call costs as much as dozens of operations on numbers, however few lanes it has. The scalar
code gives the same bits as the array code, so it does not matter when a lane changes over.
"""

from collections.abc import Callable, Sequence
from typing import Any

import numpy as np

from autograph_runtime.engines.numpy.arrays import box
from autograph_runtime.engines.numpy.codegen.single_lane import LaneExit, SingleLaneWriter
from autograph_runtime.engines.numpy.lanes import Lanes
from autograph_runtime.engines.numpy.memory import TileWords
from autograph_runtime.ir import Operation, Value
from autograph_runtime.ir.causes import Stop
from autograph_runtime.ir.external import call_lane

FEW = 32  # lanes
_PATIENCE = 40  # array turns on few lanes, before it is worth compiling scalar code


class OneLane:
    """What scalar code asks of its tile."""

    def __init__(self, lanes: Lanes, position: int) -> None:
        self._lanes, self._position = lanes, position

    def poll(self) -> None:
        if self._lanes.tile.due():
            self._lanes.poll(np.array([self._position]))

    def call_lane(self, op: Operation, *operands: Any) -> list[Any]:
        self.poll()
        self._lanes.tile.before_calls()
        self._lanes.tile.count_calls(op, 1)
        return call_lane(op, *operands)


class Stragglers:
    """The scalar form of a `While` or `Call`, as a function of `parameters`."""

    def __init__(self, op: Operation, parameters: list[Value], varying: set[Value]) -> None:
        self._op, self._parameters, self._varying = op, parameters, varying
        self._function: Callable[..., Any] | None = None
        self._asked = 0

    def ready(self) -> bool:
        if self._function is None:
            self._asked += 1
            if self._asked > _PATIENCE:
                self._function = SingleLaneWriter(self._varying).compile(self._op, self._parameters)
        return self._function is not None

    def finish(
        self,
        lanes: Lanes,
        memory: TileWords,
        depth: int,
        arguments: Sequence[Any],
        outputs: Sequence[Any],
    ) -> Sequence[Any]:
        """Run the live lanes to the end, into those of the parent's `outputs` that are not None.

        Returns the results of some lane, for the sake of uniform outputs.
        """
        assert self._function is not None
        positions = lanes.positions()
        homes = positions if lanes.index is None else lanes.index[positions]
        columns = [
            given[positions].tolist() if value in self._varying and given is not None else None
            for value, given in zip(self._parameters, arguments, strict=True)
        ]
        results: Sequence[Any] = [value.kind.zero for value in self._op.outputs]
        for home, position, row in sorted(
            zip(homes.tolist(), positions.tolist(), range(len(homes)), strict=True)
        ):
            own = [a if c is None else c[row] for a, c in zip(arguments, columns, strict=True)]
            try:
                results = self._function(OneLane(lanes, position), memory, depth, *own)
            except Stop as stop:
                lanes.bail(np.array([position]), stop.cause)
            except LaneExit as leave:
                lanes.leave(leave.scope, [*map(box, leave.results)], np.array([position]))
            else:
                for output, result in zip(outputs, results, strict=True):
                    if output is not None:
                        output[home] = result
        return results
