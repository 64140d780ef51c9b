"""Chooses the engine for a graph, and passes the lanes that it gives up to a complete one."""

import math
from collections.abc import Callable, Sequence
from functools import cache, cached_property, partial
from typing import Any

import numpy as np

from autograph_runtime.engines import Engine, Program, Tile, registry
from autograph_runtime.engines.arena import Arena
from autograph_runtime.engines.protocol import Run
from autograph_runtime.ir import Cause, Graph, Operation, opcodes
from autograph_runtime.recursion import deep_recursion
from autograph_runtime.transforms.optimize import optimize


def make_plan(graph: Graph, engine: str, strict_math: bool) -> "Plan":
    """Optimise a copy of `graph`, whose outputs are `graph.root.results`, and compile it."""
    installed = registry.installed()
    wanted = [
        e for e in installed if (e.automatic if engine == registry.AUTO else e.name == engine)
    ]
    keep = any(candidate.takes_subgraphs for candidate in wanted)
    inline = partial(optimize, graph, strict_math)
    return Plan(inline(keep_subgraphs=keep), engine, inline)


class Plan:
    """A program on the engine that is `wanted`, or else on the cheapest that takes the graph.

    `engine` names the one that it is on, and `remark` says why if that was not the first choice.
    `cost` is its guess at the nanoseconds for each lane. The choice depends on the graph alone.
    If `graph` has sub-graphs, `inline` must give the same without them.
    """

    remark: str | None = None

    @deep_recursion
    def __init__(
        self, graph: Graph, wanted: str, inline: Callable[[], Graph] | None = None
    ) -> None:
        self.graph = graph
        has_subgraphs = any(op.type is opcodes.Subgraph for op in graph.root.operations)
        self._inlined = cache(inline) if inline and has_subgraphs else lambda: graph
        self._varies = [value.op.attrs["mode"] == "varying" for value in graph.inputs]
        eligible = (e for e in registry.installed() if e.automatic or e.name == wanted)
        costs = {engine: engine.cost(graph) for engine in eligible}
        automatic = (e for e in costs if e.automatic and costs[e] < math.inf)
        ranked = sorted(automatic, key=costs.__getitem__)
        self._complete = next(engine for engine in ranked if engine.complete)
        chosen = self._choose(
            ranked if wanted == registry.AUTO else [registry.find(wanted), *ranked]
        )
        self.program = chosen.compile(self._graph_for(chosen))
        self.engine, self.cost, self._hands_on = chosen.name, costs[chosen], not chosen.complete
        self.codec = chosen.codec

    def _graph_for(self, engine: Engine) -> Graph:
        return self.graph if engine.takes_subgraphs else self._inlined()

    def _choose(self, candidates: Sequence[Engine]) -> Engine:
        for engine in candidates:
            if (reason := engine.refusal(self._graph_for(engine))) is None:
                return engine
            self.remark = self.remark or f"The {engine.name} engine was not used: {reason}."
        raise AssertionError("a complete engine refused a graph")

    @cached_property
    def is_formula(self) -> bool:
        """Whether it has no loop, memory or call of Python: its size then bounds its time."""
        types = {op.type for op in self.graph.operations}
        return not any(
            t.repeats or t.invokes or t.reads or t.writes or t.calls_python for t in types
        )

    def useful_threads(self, elements: int, threads: int) -> int:
        return self.program.useful_threads(elements, threads)

    def tile_size(self, elements: int, threads: int) -> int:
        return self.program.tile_size(elements, threads)

    def self_scheduled(self, elements: int, threads: int) -> Run | None:
        run = self.program.self_scheduled(elements, threads)
        return run and partial(self._complete_run, run)

    def run(self, inputs: Sequence[Any], outputs: Sequence[np.ndarray], tile: Tile) -> None:
        self._complete_run(self.program.run, inputs, outputs, tile)

    def _complete_run(
        self, run: Run, inputs: Sequence[Any], outputs: Sequence[np.ndarray], tile: Tile
    ) -> None:
        if not self._hands_on:
            return run(inputs, outputs, tile)
        run(inputs, outputs, relay := _Relay(self, inputs, outputs, tile))
        for lanes, results in relay.finished:
            for output, values in zip(outputs, results, strict=True):
                output[lanes] = values

    def inputs_at(self, inputs: Sequence[Any], lanes: slice | np.ndarray) -> list[Any]:
        return [a[lanes] if cut else a for a, cut in zip(inputs, self._varies, strict=True)]

    def finish(
        self, inputs: Sequence[Any], outputs: Sequence[np.ndarray], tile: Tile, lanes: np.ndarray
    ) -> list[tuple[np.ndarray, list[np.ndarray]]]:
        """Run some lanes of a tile on the complete engine. Returns batches and their results."""
        step, finished = self._finisher.tile_size(len(lanes), 1), []
        for start in range(0, len(lanes), step):
            batch = lanes[start : start + step]
            results = [np.empty(len(batch), output.dtype) for output in outputs]
            self._finisher.run(self.inputs_at(inputs, batch), results, _Selection(tile, batch))
            finished.append((batch, results))
        return finished

    @cached_property
    @deep_recursion
    def _finisher(self) -> Program:
        return self._complete.compile(self._graph_for(self._complete))


class _View:
    """A tile that passes everything to another."""

    __slots__ = ("size", "_tile")

    size: int
    _tile: Tile

    @property
    def arena(self) -> Arena:
        return self._tile.arena

    def bail(self, lanes: np.ndarray, cause: Cause) -> None:
        self._tile.bail(lanes, cause)

    def hand_on(self, lanes: np.ndarray) -> None:
        self._tile.hand_on(lanes)

    def due(self) -> bool:
        return self._tile.due()

    def poll(self, first_running: int) -> None:
        self._tile.poll(first_running)

    def before_calls(self) -> None:
        self._tile.before_calls()

    def count_calls(self, op: Operation, calls: int) -> None:
        self._tile.count_calls(op, calls)


class _Relay(_View):
    """The tile of an engine that may hand lanes on."""

    __slots__ = ("finished", "_plan", "_inputs", "_outputs", "_gone")

    def __init__(
        self, plan: Plan, inputs: Sequence[Any], outputs: Sequence[np.ndarray], tile: Tile
    ) -> None:
        self._plan, self._inputs, self._outputs = plan, inputs, outputs
        self._tile, self.size = tile, tile.size
        self._gone: np.ndarray | None = None  # the lanes that have bailed or been handed on
        self.finished: list[tuple[np.ndarray, list[np.ndarray]]] = []

    def bail(self, lanes: np.ndarray, cause: Cause) -> None:
        self._tile.bail(self._leaving(lanes), cause)

    def hand_on(self, lanes: np.ndarray) -> None:
        if len(lanes := self._leaving(lanes)):
            self.finished += self._plan.finish(self._inputs, self._outputs, self._tile, lanes)

    def _leaving(self, lanes: np.ndarray) -> np.ndarray:
        """Those of `lanes` that have not left before, in order."""
        if not len(lanes):
            return lanes
        if self._gone is None:
            self._gone = np.zeros(self.size, bool)
        lanes = np.sort(lanes[~self._gone[lanes]])
        self._gone[lanes] = True
        return lanes[np.diff(lanes, prepend=-1) > 0]


class _Selection(_View):
    """Some lanes of a tile, as a tile."""

    __slots__ = ("_lanes",)

    def __init__(self, tile: Tile, lanes: np.ndarray) -> None:
        self._tile, self._lanes, self.size = tile, lanes, len(lanes)

    def bail(self, lanes: np.ndarray, cause: Cause) -> None:
        self._tile.bail(self._lanes[lanes], cause)

    def poll(self, first_running: int) -> None:
        self._tile.poll(int(self._lanes[first_running]))
