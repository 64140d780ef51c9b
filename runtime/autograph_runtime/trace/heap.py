"""Writes to objects and cells that the trace made, journalled so that branches can be merged."""

from collections.abc import Hashable
from types import CellType
from typing import Any, TypeVar

from autograph_runtime.errors import an_instance
from autograph_runtime.ir import Value, opcodes
from autograph_runtime.ir.nodes import clock
from autograph_runtime.trace.active import UNBOUND
from autograph_runtime.trace.placement import Placement
from autograph_runtime.trace.signals import Unstageable
from autograph_runtime.trace.values import ITEMS, Mutable

T = TypeVar("T")
Field = tuple[Mutable, Hashable]


class Cell(Mutable):
    """A closure cell. Traced code reads it directly, so its content lives in the real cell."""

    def __init__(self, cell: CellType) -> None:
        super().__init__(CellType, {})
        self._cell = cell

    def get(self, key: Hashable) -> Any:
        try:
            return self._cell.cell_contents
        except ValueError:
            return UNBOUND

    def put(self, key: Hashable, value: Any) -> None:
        self._cell.cell_contents = value


class Heap:
    def __init__(self, placement: Placement) -> None:
        self.placement = placement
        self._journal: list[tuple[Field, Any]] = []  # each write, with the value before it
        self._cells: dict[int, Cell] = {}
        self._made: dict[int, object] = {}
        self._last_writes: dict[Mutable, int] = {}
        self._last_stores: dict[tuple[int, bool], int] = {}
        self.floor = 0  # objects older than this may not be written

    def adopt(self, thing: T) -> T:
        """Note a real object that the trace made, such as a function. It may not be a result."""
        self._made[id(thing)] = thing
        return thing

    def made(self, thing: object) -> bool:
        return id(thing) in self._made

    def written_since(self, serial: int) -> list[Mutable]:
        """The objects older than `serial` that any path has written since then."""
        return [h for h, when in self._last_writes.items() if h.serial < serial < when]

    def note_store(self, address: Value, is_counted: bool = False) -> None:
        """Note a write to what is in memory at `address`, which its family may count too."""
        born = address.serial if address.op.type is opcodes.Allocate else 0
        self._last_stores[born, is_counted] = next(clock)

    def stored_since(self, serial: int, counted: bool = True) -> bool:
        """Whether any path has since written something in memory that may be older than that."""
        stores = self._last_stores.items()
        return any(born < serial < when and (counted or not was) for (born, was), when in stores)

    def own(self, cell: CellType) -> None:
        self._cells[id(cell)] = Cell(cell)

    def cell(self, cell: CellType) -> Cell | None:
        return self._cells.get(id(cell))

    def write(self, holder: Mutable, key: Hashable, value: Any) -> None:
        if holder.frozen or holder.serial < self.floor:
            self.placement.move(holder.sites, needed=key is ITEMS)
        if holder.frozen:
            self.placement.forbid(holder.holders)
            raise Unstageable(f"{an_instance(holder.type)} that stands for several is changed")
        if holder.serial < self.floor:
            raise Unstageable("a recursive call changes an object of its caller")
        self._journal.append(((holder, key), holder.get(key)))
        self._last_writes[holder] = next(clock)
        holder.put(key, value)

    def mark(self) -> int:
        return len(self._journal)

    def changes(self, mark: int, older_than: float = float("inf")) -> dict[Field, Any]:
        """The present value of each field written since `mark`."""
        fields = (field for field, _ in self._journal[mark:] if field[0].serial < older_than)
        return {field: field[0].get(field[1]) for field in fields}

    def undo(self, mark: int, older_than: float = float("inf")) -> None:
        """Take back the writes since `mark`. Younger objects keep theirs, and their journal."""
        entries = self._journal[mark:]
        self._journal[mark:] = [entry for entry in entries if entry[0][0].serial >= older_than]
        for (holder, key), value in reversed(entries):
            if holder.serial < older_than:
                holder.put(key, value)

    def detach(self, mark: int) -> list[tuple[Field, Any]]:
        """Take the writes since `mark` out of the journal, and leave them made."""
        entries, self._journal[mark:] = self._journal[mark:], []
        return entries

    def attach(self, entries: list[tuple[Field, Any]]) -> None:
        self._journal += entries
