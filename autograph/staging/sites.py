"""New lists: in variables, or in memory if the code that makes them has been moved there."""

import sys
from collections.abc import Hashable
from types import FrameType
from typing import Any

from autograph_runtime.trace.branches import split
from autograph_runtime.trace.placement import Site
from autograph_runtime.trace.stored import Family, Stored
from autograph_runtime.trace.tracer import current
from autograph_runtime.trace.values import ITEMS, Mutable

from autograph.staging.cursors import Checked, Cursor, InStored, Listed

_MACHINERY = ("autograph.staging", "autograph.ops", "autograph_runtime.", "contextlib")


def here(role: Hashable = "") -> Site:
    """The instruction of the user's code that is being traced, and that of the prelude under it."""
    positions = []
    frame: FrameType | None = sys._getframe(1)
    while frame is not None:
        module = str(frame.f_globals.get("__name__"))
        if not module.startswith(_MACHINERY):
            positions.append((frame.f_code, frame.f_lasti))
            if not module.startswith("autograph.prelude"):
                break
        frame = frame.f_back
    return role, *positions[:1], *positions[-1:]


def in_variables(cls: type, items: Any, site: Site) -> Mutable:
    container = Mutable(cls, {ITEMS: items})
    container.sites = frozenset([site])
    return container


def in_memory(cls: type, site: Site, label: Any = None) -> Stored:
    """An empty sequence that variables would not do for."""
    current().path.heap.placement.claim(site)
    return Stored(cls, Family.at(site), label)


def make_list(items: Any, role: Hashable = "") -> Mutable | Stored:
    """From a tuple, or a choice of tuples."""
    if not current().path.heap.placement.in_memory(site := here(role)):
        return in_variables(list, items, site)
    split((stored := Stored(list, Family.at(site))).assign, items)
    return stored


def move(container: Any, needed: bool = True) -> None:
    """Trace again with a container in memory, if the trace made it and it can go there."""
    if type(container) is Mutable:
        current().path.heap.placement.move(container.sites, needed)


def append(owner: Mutable | Stored, item: Any) -> None:
    if isinstance(owner, Stored):
        owner.append(item)
    else:
        heap = current().path.heap
        split(lambda items: heap.write(owner, ITEMS, (*items, item)), owner.get(ITEMS))


def cursor(owner: Mutable | Stored) -> Cursor:
    if isinstance(owner, Stored):
        return InStored(owner)
    items = Listed(lambda: owner.get(ITEMS))
    longest = items.bound()

    def check() -> None:
        if items.bound() > longest:  # so the loop has no static bound
            move(owner)

    return Checked(items, check)
