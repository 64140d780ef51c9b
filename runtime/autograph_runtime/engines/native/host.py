"""This process, as the place where emitted code runs."""

import numpy as np

from autograph_runtime.engines.llvm import elementary
from autograph_runtime.engines.llvm.assembly import Ref, pointer, word
from autograph_runtime.engines.llvm.machine import Machine
from autograph_runtime.engines.llvm.target import Target
from autograph_runtime.engines.llvm.vectors import INT, Group, Vector
from autograph_runtime.engines.native import libm, polling
from autograph_runtime.engines.native.state import Field, Offsets, RunState
from autograph_runtime.ir import Graph

_STACK_BYTES = 256 << 10  # that recursion may use
_FMOD_WORK = 10_000  # at worst: it may take a step for each bit of the quotient


class Host(Machine):
    def __init__(self, graph: Graph, target: Target, offsets: Offsets) -> None:
        super().__init__(graph, target)
        self.offsets = offsets
        self.constants: list[np.ndarray] = []  # their addresses are in the code

    def library(self, name: str, *operands: Vector, exact: bool) -> Vector:
        if name == "fmod":
            polling.burn(operands[0].group, _FMOD_WORK)
        if exact:
            return libm.lane_by_lane(name, *operands)
        if name in elementary.IN_LINE and self.target.has_fma:
            return elementary.IN_LINE[name](*operands)
        return libm.within_allowance(name, *operands)

    def constant_address(self, items: np.ndarray) -> Ref:
        self.constants.append(items)
        return pointer(items.ctypes.data)

    def spend(self, group: Group, work: int) -> None:
        polling.spend(group, self.offsets, work)

    def is_stack_full(self, group: Group) -> Vector:
        f = group.function
        here = f.cast("ptrtoint", f.local(word(0)), "i64")
        return group.splat(f.binary("sub", RunState(f).get(Field.STACK), here), INT) > _STACK_BYTES
