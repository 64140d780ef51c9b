"""A graph that is ready to be run, and one call of it."""

from collections.abc import Callable, Sequence
from functools import reduce
from typing import Any, Protocol
from weakref import WeakKeyDictionary

import numpy as np

from autograph_runtime import engines
from autograph_runtime.engines import Codec
from autograph_runtime.engines.arena import Arena
from autograph_runtime.execute.columns import Unfit
from autograph_runtime.execute.elements import Where
from autograph_runtime.execute.layout import Layout
from autograph_runtime.execute.planner import Plan
from autograph_runtime.execute.results import CLASSES, Results
from autograph_runtime.execute.slots import Piece, Span
from autograph_runtime.execute.tile import Tile
from autograph_runtime.execute.value_types import Memory
from autograph_runtime.ir import Cause, Graph


class InputSource(Protocol):
    """Where the inputs of a graph come from."""

    def inputs(self, where: Where, memory: Memory) -> list[Any]:
        """The graph's inputs for these elements. It may raise `Unfit`."""

    def withheld(self, where: slice) -> list[tuple[np.ndarray, Cause]]:
        """Masks of the elements that must not enter the program, and why."""


class Executable:
    """A graph, how its result is read, and the programs that contexts have compiled from it."""

    def __init__(self, graph: Graph, layout: Layout | None) -> None:
        self.graph = graph
        self.layout = layout
        self.dtypes = [value.kind.dtype for value in graph.root.results or ()]
        self.programs: WeakKeyDictionary[object, dict[object, Plan]] = WeakKeyDictionary()


class Job:
    """Runs tiles from `source` through `program` into `results`, on any thread."""

    __slots__ = ("executable", "program", "source", "results", "_uniforms", "_homes")

    def __init__(
        self,
        executable: Executable,
        program: Plan,
        source: InputSource,
        results: Results,
        uniforms: Sequence[Any] = (),
    ) -> None:
        self.executable = executable
        self.program = program
        self.source = source
        self.results = results
        self._uniforms = uniforms  # inputs that follow those of the source
        self._homes: dict[int, np.ndarray] = {}  # outputs that are computed in the result itself
        if executable.layout is not None:
            taken = set()
            for output, slot in results.homes(executable.layout, results.root):
                cls = CLASSES.get(executable.dtypes[output].kind)
                if cls and (slot, cls is bool) not in taken:  # ints and floats share a store
                    taken.add((slot, cls is bool))
                    self._homes[output] = slot.store(cls)

    def run(self, tile: Tile) -> list[Piece]:
        """Run a tile and store its results."""
        start, stop, homes, layout = tile.start, tile.stop, self._homes, self.executable.layout
        outputs = [
            homes[i][start:stop] if i in homes else np.empty(stop - start, dtype)
            for i, dtype in enumerate(self.executable.dtypes)
        ]
        self._compute(tile, outputs)
        span = tile.finishers() if tile.bails else Span(start, stop)
        if span is None or layout is None:
            return []
        return self.results.read(layout, outputs, self.results.root, span, self._memory(tile))

    def is_in_place(self) -> bool:
        """Whether tiles read the arguments and write the results themselves, and not copies."""
        where, tile = slice(0, 2), Tile(0, 2)
        if len(self._homes) < len(self.executable.dtypes) or self.source.withheld(where):
            return False
        try:
            once, again = (self.source.inputs(where, self._memory(tile)) for _ in range(2))
        except Unfit:
            return False
        finally:
            tile.release()
        pairs = zip(once, again, strict=True)
        return all(np.may_share_memory(a, b) for a, b in pairs if isinstance(a, np.ndarray))

    def probe(self, tile: Tile) -> None:
        """Run a tile only to learn which of its elements bail."""
        self._compute(tile, [np.empty(tile.size, dtype) for dtype in self.executable.dtypes])

    def _memory(self, tile: Tile) -> Memory:
        return TileMemory(tile, self.program.codec)

    def _compute(self, tile: Tile, outputs: list[np.ndarray]) -> None:
        masks = self.source.withheld(slice(tile.start, tile.stop))
        lanes, inputs = self._admit(tile, masks)
        if lanes is None:
            return self.program.run(inputs, outputs, tile)
        tile.withhold(masks)
        if len(lanes):
            packed = [np.empty(len(lanes), output.dtype) for output in outputs]
            self.program.run(inputs, packed, tile)
            for output, values in zip(outputs, packed, strict=True):
                output[lanes] = values

    def _admit(
        self, tile: Tile, masks: list[tuple[np.ndarray, Cause]]
    ) -> tuple[np.ndarray | None, list[Any]]:
        """The lanes that enter, unless all do, and their inputs. `masks` gains the unfit ones."""
        while True:
            out = reduce(np.logical_or, [mask for mask, _ in masks]) if masks else None
            lanes = (~out).nonzero()[0] if out is not None and out.any() else None
            if lanes is not None and not len(lanes):
                return lanes, []
            where = slice(tile.start, tile.stop) if lanes is None else lanes + tile.start
            try:
                return lanes, [*self.source.inputs(where, self._memory(tile)), *self._uniforms]
            except Unfit as unfit:
                mask = np.zeros(tile.size, bool)
                mask[slice(None) if lanes is None else lanes] = unfit.mask
                masks.append((mask, unfit.cause))


class TileMemory(Memory):
    """A tile's arena, which is not made until it is used."""

    def __init__(self, tile: engines.Tile, codec: Callable[[Arena], Codec] | None = None) -> None:
        self._tile, self._codec = tile, codec

    def codec(self) -> Codec | None:
        return self._codec(self._tile.arena) if self._codec else None

    def read(self, address: int, count: int) -> np.ndarray:
        return self._tile.arena.read(address, count)

    def write(self, words: np.ndarray) -> int:
        return self._tile.arena.write(words)
