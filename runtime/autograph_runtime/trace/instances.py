"""Instances in the memory that a lane owns, for those that change while several stand for one.

All instances of a class move there together, and share a layout: for each attribute, a word that
says whether it is set, and then its value.
"""

from collections.abc import Iterator
from typing import Any, NoReturn

from autograph_runtime.errors import an_instance
from autograph_runtime.trace import memory
from autograph_runtime.trace.active import UNBOUND, UNSET
from autograph_runtime.trace.branches import cond
from autograph_runtime.trace.placement import Site
from autograph_runtime.trace.signals import Retrace, Unstageable
from autograph_runtime.trace.stored import Family
from autograph_runtime.trace.tracer import current
from autograph_runtime.trace.values import InMemory, Mutable


def new_instance(cls: type) -> "Mutable | Instance":
    if current().path.heap.placement.in_memory(_site(cls)):
        return Instance(cls)
    instance = Mutable(cls, {})
    instance.sites = frozenset([_site(cls)])
    return instance


def _site(cls: type) -> Site:
    return "instances", cls


class Instance(InMemory):
    """Its one part is its address."""

    def __init__(self, cls: type) -> None:
        self.type = cls
        *places, (_, size) = self._places()
        super().__init__(cls, memory.allocate(max(size, 1)))
        for name, place in places:
            memory.store(self.parts[0], place, False, f".{name}")

    def get(self, name: str) -> Any:
        shape = self._family(name).shape() if name in self._names() else None
        if shape is None:
            return UNBOUND
        place, region = dict(self._places())[name], f".{name}"
        words = enumerate([bool, *shape.types], place)
        is_set, *scalars = (memory.load(self.parts[0], at, cls, region) for at, cls in words)
        return cond(is_set, lambda: shape.build(iter(scalars)), lambda: UNBOUND)

    def put(self, name: str, value: Any) -> None:
        is_new = name not in self._names()
        self._names()[name] = None
        words = [] if value is UNBOUND else self._family(name).words(value)
        if is_new:
            raise Retrace
        current().path.heap.note_store(self.parts[0])
        for at, word in enumerate([value is not UNBOUND, *words], dict(self._places())[name]):
            if word is not UNSET:
                memory.store(self.parts[0], at, word, f".{name}")

    def pin(self) -> None:
        current().path.heap.placement.pin([_site(self.type)])

    def spelled_out(self) -> NoReturn:
        raise Unstageable(f"{an_instance(self.type)} in memory is used as a whole")

    def _names(self) -> dict[str, None]:
        return current().path.heap.placement.attributes.setdefault(self.type, {})

    def _family(self, name: str) -> Family:
        return Family.at(_site(self.type), name)

    def _places(self) -> Iterator[tuple[str, int]]:
        """Where each attribute starts, and lastly where they end."""
        place = 0
        for name in self._names():
            yield name, place
            shape = self._family(name).shape()
            place += 1 + (len(shape.types) if shape else 0)
        yield "", place
