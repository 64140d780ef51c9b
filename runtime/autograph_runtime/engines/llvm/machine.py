"""What emitted code needs from the place where it runs."""

from abc import ABC, abstractmethod
from collections.abc import Sequence
from typing import Any

import numpy as np

from autograph_runtime.engines.llvm.assembly import Function, Module, Ref
from autograph_runtime.engines.llvm.costs import Estimates
from autograph_runtime.engines.llvm.target import Target
from autograph_runtime.engines.llvm.vectors import Group, Vector
from autograph_runtime.ir import Cause, Graph, Operation
from autograph_runtime.ir.analysis.uses import operations


class Machine(ABC):
    """One for each module. The first parameter of every function is a pointer for its own use."""

    def __init__(self, graph: Graph, target: Target) -> None:
        self.target, self.module, self.estimates = target, Module(), Estimates()
        self.callees: dict[tuple[Operation, int], Function] = {}  # by the vectors in flight too
        self.causes: list[Cause | None] = [None, None]  # by the status that a `Lane` ends with
        self.objects: list[Any] = []  # constants. Code knows an object by an index: its handle
        ops = operations(graph.root)
        blocks = [graph.root, *(block for op in ops for block in op.blocks)]
        self.used = {value for op in ops for value in op.inputs}
        self.used.update(value for block in blocks for value in block.results or ())

    def handles(self, objects: Sequence[Any]) -> np.ndarray:
        self.objects.extend(objects)
        return np.arange(len(self.objects) - len(objects), len(self.objects))

    @abstractmethod
    def library(self, name: str, *operands: Vector, exact: bool) -> Vector:
        """The function of C's `math.h`: with the bits that `math` gives, or else within 4 ULP."""

    @abstractmethod
    def constant_address(self, items: np.ndarray) -> Ref:
        """Where the code will find a contiguous array."""

    @abstractmethod
    def spend(self, group: Group, work: int) -> None:
        """Count the work of a turn or a call. To stop the run, make the function return zeros."""

    def burn(self, group: Group, work: int) -> Ref:
        """Count work as `spend` does, or else return false, so that `spend` is called soon."""
        self.spend(group, work)
        return Ref("i1", "true")

    @abstractmethod
    def is_stack_full(self, group: Group) -> Vector:
        """Whether recursion must go no deeper."""

    @abstractmethod
    def operation(self, group: Group, op: Operation, inputs: list[Any]) -> Sequence[Vector]:
        """One that uses memory or calls Python, or a primitive for which `form_of` has nothing."""
