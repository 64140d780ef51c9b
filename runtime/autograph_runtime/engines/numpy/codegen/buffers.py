"""Where values live while generated code runs: variables, and rows of the workspace."""

from typing import NamedTuple

from autograph_runtime.ir import Kind, Value

_ROWS = {Kind.FLOAT: "floats", Kind.INT: "ints", Kind.BOOL: "bools"}


class Slot(NamedTuple):
    """A row of the workspace. Floats and ints share the rows of words."""

    is_flag: bool
    row: int


class Slots:
    """Hands out rows, the most recently freed first since it is the likeliest to be in cache."""

    def __init__(self) -> None:
        self.counts = [0, 0]  # of words and of flags
        self._free: tuple[list[Slot], list[Slot]] = ([], [])

    def take(self, kind: Kind) -> Slot | None:
        """A row for this kind. Objects need reference counts, so they get new arrays instead."""
        if kind is Kind.OBJECT:
            return None
        is_flag = kind is Kind.BOOL
        if self._free[is_flag]:
            return self._free[is_flag].pop()
        self.counts[is_flag] += 1
        return Slot(is_flag, self.counts[is_flag] - 1)

    def free(self, slot: Slot | None) -> None:
        if slot:
            self._free[slot.is_flag].append(slot)


class Frame:
    """What the generator knows about one set of `Lanes`, whose arrays all have the same length."""

    def __init__(self, number: int) -> None:
        self.number = number
        self.lanes, self.size = f"lanes{number}", f"n{number}"
        self.names: dict[Value, str] = {}  # of varying values
        self.slots: dict[Value, Slot | None] = {}  # those that this frame has to free
        self.homes: dict[Value, str] = {}  # arrays that values are to be computed into
        self.magnitudes: dict[Value, str] = {}  # variables that bound int values
        self.prologue: list[str] = []  # cuts rows to this frame's length
        self._views: set[str] = set()

    def cut(self, slot: Slot | None, kind: Kind) -> str:
        """An expression for a row at this frame's length."""
        if slot is None:
            return f"empty({self.size}, object)"
        return f"{_ROWS[kind]}[{slot.row}, :{self.size}]"

    def view(self, slot: Slot | None, kind: Kind) -> str:
        """Like `cut`, but done once in the prologue."""
        if slot is None:
            return self.cut(slot, kind)
        name = f"{_ROWS[kind][0]}{slot.row}_{self.number}"
        if name not in self._views:
            self._views.add(name)
            self.prologue.append(f"{name} = {self.cut(slot, kind)}")
        return name
