"""Where values live while generated code runs: variables, and rows of the workspace."""

from typing import NamedTuple

from autograph_runtime.ir import Kind, Value

_ROWS = {Kind.FLOAT: "floats", Kind.INT: "ints", Kind.BOOL: "bools"}


class Buffer(NamedTuple):
    """A row of the workspace. Floats and ints share the rows of words."""

    is_flag: bool
    row: int


class BufferPool:
    """Hands out rows, the most recently freed first since it is the likeliest to be in cache."""

    def __init__(self) -> None:
        self.counts = [0, 0]  # of words and of flags
        self._free: tuple[list[Buffer], list[Buffer]] = ([], [])

    def take(self, kind: Kind) -> Buffer | None:
        """A row for this kind. Objects need reference counts, so they get new arrays instead."""
        if kind is Kind.OBJECT:
            return None
        is_flag = kind is Kind.BOOL
        if self._free[is_flag]:
            return self._free[is_flag].pop()
        self.counts[is_flag] += 1
        return Buffer(is_flag, self.counts[is_flag] - 1)

    def free(self, buffer: Buffer | None) -> None:
        if buffer:
            self._free[buffer.is_flag].append(buffer)


class Bindings:
    """What the generator knows about one set of `Lanes`, whose arrays all have the same length."""

    def __init__(self, number: int) -> None:
        self.number = number
        self.lanes, self.size = f"lanes{number}", f"n{number}"
        self.names: dict[Value, str] = {}  # of varying values
        self.buffers: dict[Value, Buffer | None] = {}  # those that this level has to free
        self.homes: dict[Value, str] = {}  # arrays that values are to be computed into
        self.magnitudes: dict[Value, str] = {}  # variables that bound int values
        self.prologue: list[str] = []  # cuts rows to this level's length
        self._views: set[str] = set()

    def cut(self, buffer: Buffer | None, kind: Kind) -> str:
        """An expression for a row at this level's length."""
        if buffer is None:
            return f"empty({self.size}, object)"
        return f"{_ROWS[kind]}[{buffer.row}, :{self.size}]"

    def view(self, buffer: Buffer | None, kind: Kind) -> str:
        """Like `cut`, but done once in the prologue."""
        if buffer is None:
            return self.cut(buffer, kind)
        name = f"{_ROWS[kind][0]}{buffer.row}_{self.number}"
        if name not in self._views:
            self._views.add(name)
            self.prologue.append(f"{name} = {self.cut(buffer, kind)}")
        return name
