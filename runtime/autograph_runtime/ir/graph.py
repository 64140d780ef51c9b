"""A whole program."""

from autograph_runtime.ir.names import Names
from autograph_runtime.ir.nodes import Block, Operation, Value


class Graph:
    """Operations, in blocks that nest."""

    def __init__(self) -> None:
        self.root = Block(self, None, "root")  # its results are the program's outputs
        self.inputs: list[Value] = []
        self.constants: list[Operation] = []
        self.names = Names()
        self.traced = False  # then every check runs, whichever outputs are asked for
        self.is_exact = False  # whether the optimiser has found that it gives CPython's very bits

    @property
    def operations(self) -> list[Operation]:
        """Every operation, nested ones too."""
        return [*self.constants, *self.root.walk()]
