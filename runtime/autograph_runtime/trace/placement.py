"""Where the lists, dicts and sets that are made at each site of the code live.

One starts in variables, where static indexes cost nothing. When that stops working, its site is
moved to memory and the trace starts again. So a placement outlasts the attempts at one trace.
"""

import enum
from collections.abc import Hashable, Iterable
from typing import Any

from autograph_runtime.trace.signals import Retrace, Unstageable

Site = Hashable


class _Place(enum.IntEnum):
    """A site only ever moves down this list, so retracing ends."""

    VARIABLES = enum.auto()
    MEMORY_BY_CHOICE = enum.auto()  # variables would do, with more code
    VARIABLES_BY_NEED = enum.auto()  # some use wants each item in a variable
    MEMORY_BY_NEED = enum.auto()
    NOWHERE_BUT_VARIABLES = enum.auto()  # it holds what memory cannot


_IN_MEMORY = (_Place.MEMORY_BY_CHOICE, _Place.MEMORY_BY_NEED)


class Placement:
    """With `fixed`, the trace cannot start again, so everything stays in variables."""

    def __init__(self, fixed: bool = False) -> None:
        self.attempt = 0
        self.families: dict[Site, Any] = {}  # see `stored`
        self.attributes: dict[type, dict[str, None]] = {}  # see `instances`
        self.copied: set[Site] = set()  # whose containers some family holds copies of
        self._fixed = fixed
        self._places: dict[Site, _Place] = {}
        self._hints: dict[Site, frozenset[Hashable]] = {}

    def in_memory(self, site: Site) -> bool:
        return self._places.get(site) in _IN_MEMORY

    def claim(self, site: Site) -> None:
        """Have memory from here on, for something that is just being made."""
        if self._fixed or self._places.get(site) is _Place.NOWHERE_BUT_VARIABLES:
            raise Unstageable("a container of varying size holds what cannot be kept in memory")
        self._places[site] = _Place.MEMORY_BY_NEED

    def move(self, sites: Iterable[Site], needed: bool = True) -> None:
        """Trace again with these sites in memory, unless that is known not to work."""
        place = _Place.MEMORY_BY_NEED if needed else _Place.MEMORY_BY_CHOICE
        self._advance(sites, place)

    def note_hints(self, sites: Iterable[Site], hints: frozenset[Hashable]) -> None:
        """Under these hints, the lengths of what the sites make would be static."""
        self._hints.update(dict.fromkeys(sites, hints))

    def pin(self, sites: Iterable[Site]) -> None:
        """Trace again with these sites in variables, if that or a hint can be made to work."""
        needy = [site for site in sites if self._places.get(site) is not _Place.MEMORY_BY_CHOICE]
        if not needy:
            self._advance(sites, _Place.VARIABLES_BY_NEED)
        elif all(hints := [self._hints.get(site, frozenset()) for site in needy]):
            raise Unstageable(
                "a length that is the same for all elements varies", set().union(*hints)
            )

    def forbid(self, sites: Iterable[Site]) -> None:
        """Trace again with these sites in variables for good."""
        self._advance(sites, _Place.NOWHERE_BUT_VARIABLES)

    def _advance(self, sites: Iterable[Site], place: _Place) -> None:
        behind = [site for site in sites if self._places.get(site, _Place.VARIABLES) < place]
        moves = any(self.in_memory(site) != (place in _IN_MEMORY) for site in behind)
        if not self._fixed:
            self._places.update(dict.fromkeys(behind, place))
            if moves and not self.copied.isdisjoint(behind):
                self.families, self.copied = {}, set()
            if moves:
                raise Retrace
