"""Notices outside variables whose arrays, containers or objects keep changing, and opens them."""

from autograph_runtime.execute.layout import Fixed, Layout, Record, UniformArray
from autograph_runtime.trace.guards import Key, Reader

from autograph.calls.parameters import fitter, open_argument
from autograph.staging.stage import OutsideVariable


class Variables:
    """One is opened at its second change, if it has kept its form. Keys are those of guards."""

    def __init__(self) -> None:
        self._changed: dict[Key, tuple[OutsideVariable, bool]] = {}  # and whether to open each
        self.sealed: set[Key] = set()  # those that trace worse when they are opened

    def note_change(self, key: Key, read: Reader) -> None:
        if key in self.sealed or callable(value := read()):
            return
        before = self._changed[key][0].layout if key in self._changed else Fixed(None)
        layout = open_argument(value, before)
        if isinstance(layout, Record | UniformArray) and layout.width:
            self._changed[key] = (
                OutsideVariable(read, layout, fitter(layout)),
                _are_alike(layout, before),
            )

    def opened(self) -> dict[Key, OutsideVariable]:
        return {
            key: variable
            for key, (variable, is_open) in [*self._changed.items()]
            if is_open and key not in self.sealed and variable.numbers() is not None
        }


def _are_alike(now: Layout, before: Layout) -> bool:
    if isinstance(now, Record) and isinstance(before, Record):
        return now.form == before.form
    return now == before
