"""One trace, ready to run, and what can be told of it without running it."""

from collections.abc import Hashable, Sequence
from functools import cached_property
from typing import Any

from autograph_runtime.execute.executable import Executable
from autograph_runtime.ir import Cause, opcodes
from autograph_runtime.trace.hints import Reached, Specialize
from autograph_runtime.trace.results import hides_a_path

from autograph.calls.parameters import numbers_key
from autograph.staging.stage import Trace

_HUGE = 1 << 16  # objects, which take a millisecond to compare


class Traced:
    rehearsal: "Traced | None" = None  # the same past its effects, once that has been needed

    def __init__(self, trace: Trace, hints: frozenset[Hashable]) -> None:
        self.executable = Executable(trace.graph, trace.layout)
        self.guards = trace.guards
        self.hints = hints
        self.specialized = list(trace.specialized)  # positions among the uniform inputs
        self._specialized_on = numbers_key(list(trace.specialized.values()))
        self.warm: dict[Hashable, Any] = {}  # keeps alive the warm calls that use it
        self._operations = trace.graph.operations
        self.bails: list[Cause] = [
            op.attrs["cause"] for op in self._operations if op.type is opcodes.Bail
        ]

    def suits(self, uniforms: Sequence[Any]) -> bool:
        """Whether these uniform inputs are the ones that it was specialised on."""
        return numbers_key([uniforms[at] for at in self.specialized]) == self._specialized_on

    @cached_property
    def is_complete(self) -> bool:
        """Whether every path was traced to its end."""
        return self.executable.layout is not None and not any(map(hides_a_path, self._operations))

    @cached_property
    def has_one_exit(self) -> bool:
        return sum(op.type.bails for op in self._operations) == 1

    @cached_property
    def checks_dearly(self) -> bool:
        """Whether its guards may cost more than a loop: after each replay, or in a small call."""
        if self.guards.size > _HUGE:
            return True
        return self.guards.are_costly and any(not (c.hints or c.exception) for c in self.bails)

    def flaws(self, may_replay: bool) -> tuple[int, int]:
        """How many lines send lanes to replay for good, and how many do lesser harm.

        Those call Python or, if lanes `may_replay`, only turn away unusual values.
        """
        grave, lesser = set[object](), set[object]()
        for op in self._operations:
            if op.type is opcodes.External:
                lesser.add(op.source)
            elif op.type is opcodes.Bail and not op.attrs["cause"].hints:
                (lesser if may_replay and op.inputs else grave).add(op.source)
        return len(grave), len(lesser)

    def static_hints(self) -> frozenset[Hashable]:
        """The hints that running it would be sure to give, if any element returns."""
        sure = (Specialize,) if self.executable.layout else (Specialize, Reached)
        return frozenset(h for cause in self.bails for h in cause.hints if type(h) in sure)
