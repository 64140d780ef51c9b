"""The tree that says how a value is spread over the inputs or the outputs of a graph.

Its leaves use up inputs or outputs in order. The layouts of a call's arguments are the key of its
trace, so equal layouts must trace alike.
"""

from collections.abc import Callable, Hashable, Iterator, Sequence
from dataclasses import dataclass, field
from functools import cached_property
from typing import Any

from autograph_runtime.execute.forms import Form
from autograph_runtime.execute.keys import key_of
from autograph_runtime.ir import Kind


class Layout:
    parts: tuple["Layout", ...]

    @cached_property
    def width(self) -> int:
        """How many inputs or outputs it uses."""
        return sum(part.width for part in self.parts)

    def share(self, values: Sequence[Any]) -> Iterator[tuple["Layout", Sequence[Any]]]:
        """Each part with its own values, out of those of the whole."""
        start = 0
        for part in self.parts:
            yield part, values[start : start + part.width]
            start += part.width

    def walk(self) -> Iterator["Layout"]:
        yield self
        for part in self.parts:
            yield from part.walk()


@dataclass(frozen=True)
class Varying(Layout):
    """A number or an object of this class for each element. `sample` is one such object."""

    type: type
    sample: Any = field(default=None, compare=False)
    parts, width = (), 1


@dataclass(frozen=True)
class Uniform(Layout):
    """One number for all elements, which may differ from call to call."""

    type: type
    parts, width = (), 1


@dataclass(frozen=True)
class UniformArray(Layout):
    """One array for all elements, as a flat table of numbers of this `type`."""

    type: type
    shape: tuple[int, ...]
    parts, width = (), 1


class Fixed(Layout):
    """This very object, for all elements and all calls."""

    parts, width = (), 0

    def __init__(self, value: Any) -> None:
        self.value, self.key = value, key_of(value)

    def __eq__(self, other: object) -> bool:
        return type(other) is Fixed and other.key == self.key

    def __hash__(self) -> int:
        return hash(self.key)


@dataclass(frozen=True)
class Unusable(Layout):
    """An argument that the graph cannot take. Lanes bail when they use it."""

    reason: str
    parts = ()


@dataclass(frozen=True)
class VaryingVector(Layout):
    """A row of numbers: a flat table for all elements, then the offset of each one's row."""

    type: type
    length: int
    parts, width = (), 2


@dataclass(frozen=True)
class IntOrFloat(Layout):
    """Whether each is an int, then an int64 that holds the int or the float's bits."""

    parts, width = (), 2


@dataclass(frozen=True)
class Encoded(Layout):
    """A value type, as its numbers."""

    type: type
    label: Hashable
    parts: tuple[Layout, ...]


@dataclass(frozen=True)
class Built(Layout):
    """A new object for each element, which `build` makes from its parts while tracing."""

    build: Callable[..., Any]
    parts: tuple[Layout, ...]


@dataclass(frozen=True)
class Record(Layout):
    """A tuple, list, dict or instance."""

    form: Form
    parts: tuple[Layout, ...]


@dataclass(frozen=True)
class Row(Layout):
    """A row of a table with fields of these `names`. Its parts are those that are `read`."""

    type: type
    names: tuple[Hashable, ...]
    read: tuple[Hashable, ...]
    parts: tuple[Layout, ...]
    table: Callable[[], Any] = field(compare=False)  # a weak reference


@dataclass(frozen=True)
class ListOf(Layout):
    """A list in memory: the address of its items, and their number.

    The caller would see a change to one that is `shared`.
    """

    item: Layout
    shared: bool = False
    parts, width = (), 2

    def walk(self) -> Iterator[Layout]:
        yield self
        yield from self.item.walk()


@dataclass(frozen=True)
class Either(Layout):
    """A tag, bool or int, and then the alternatives that it gives the position of."""

    parts: tuple[Layout, ...]

    @property
    def alternatives(self) -> tuple[Layout, ...]:
        return self.parts[1:]


def is_in_words(layout: Layout) -> bool:
    """Whether words of memory can hold all that varies in it."""
    return not any(
        isinstance(node, Row | VaryingVector)
        or (isinstance(node, Varying) and Kind.of(node.type) is Kind.OBJECT)
        for node in layout.walk()
    )
