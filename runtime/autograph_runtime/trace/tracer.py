"""One trace: its parts, and the tracing of code into a block, for good or on trial."""

import math
from collections.abc import Callable, Hashable
from typing import Any, NamedTuple

from autograph_runtime.ir import Block, Graph, opcodes
from autograph_runtime.ir.nodes import clock
from autograph_runtime.trace.active import Marker, active, outside_graph
from autograph_runtime.trace.assumptions import Assumptions
from autograph_runtime.trace.budget import Budget
from autograph_runtime.trace.builder import Builder
from autograph_runtime.trace.hints import Hint
from autograph_runtime.trace.path import Path
from autograph_runtime.trace.placement import Placement
from autograph_runtime.trace.policy import TRACED, Policy
from autograph_runtime.trace.signals import Leave, cause_of, current_source

LEFT = Marker("LEFT")  # the outcome of a block that no lane leaves by its end


class Checkpoint(NamedTuple):
    serial: int
    operations: int
    heap: int
    facts: int
    names: int
    exits: int


class Tracer:
    """`language` holds the staged forms of Python's operators and statements."""

    def __init__(
        self,
        graph: Graph,
        language: Any,
        policy: Policy = TRACED,
        *,
        hints: frozenset[Hashable] = frozenset(),
        volatile: frozenset[Hashable] = frozenset(),
        mask: bool = False,
        budget: Budget | None = None,
        placement: Placement | None = None,
    ) -> None:
        self.policy = policy
        self.language = language
        self.budget = budget or (Budget() if policy.replays else Budget(math.inf))
        self.builder = Builder(graph, policy, self.budget)
        self.path = Path(placement or Placement(fixed=True))
        self.assumptions = Assumptions(graph, hints, volatile, mask)

    def push(self) -> None:
        self._token = active.set(self)

    def pop(self) -> None:
        active.reset(self._token)

    def provides_for(self, hint: Hint) -> bool:
        """Whether to trace the case that `hint` names: it has occurred, or nothing could replay."""
        return hint in self.assumptions.hints or not self.policy.replays

    def run(self, block: Block, code: Callable[[], Any]) -> Any:
        """Trace `code` into `block`, and return its result or LEFT. A failure becomes a Bail."""
        builder = self.builder
        saved = builder.block, builder.scope
        builder.block, builder.scope = block, block.name + "/" if block.op else builder.scope
        try:
            return code()
        except Leave:
            return LEFT
        except Exception as error:
            if not self.policy.replays:
                raise
            builder.stop(opcodes.Bail, cause_of(error, current_source() or builder.origin))
            return LEFT
        finally:
            builder.block, builder.scope = saved

    def checkpoint(self) -> Checkpoint:
        builder, path = self.builder, self.path
        return Checkpoint(
            next(clock),
            len(builder.block.operations),
            path.heap.mark(),
            path.facts.mark(),
            builder.graph.names.mark(),
            len(path.exits),
        )

    def rollback(self, point: Checkpoint) -> None:
        """Discard what the current block has traced since `point`."""
        builder, path = self.builder, self.path
        del builder.block.operations[point.operations :]
        del path.exits[point.exits :]
        path.heap.undo(point.heap, older_than=point.serial)
        path.heap.detach(point.heap)
        path.facts.forget(point.facts)
        builder.graph.names.release(point.names)


def current() -> Tracer:
    tracer: Tracer | None = active.get()
    if tracer is None:
        raise outside_graph()
    return tracer
