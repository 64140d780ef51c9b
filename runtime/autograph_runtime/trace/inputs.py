"""The ways in which an argument reaches the graph. Each uses up graph inputs in the order given."""

from typing import Any, NamedTuple


class Varying(NamedTuple):
    """One array. If `type` is no number, an object array of exactly that class, like `sample`."""

    name: str
    type: type
    sample: Any = None


class Uniform(NamedTuple):
    """One int or float for all elements."""

    name: str
    value: Any


class Pair(NamedTuple):
    """Complex numbers, as two float arrays."""

    name: str


class Coded(NamedTuple):
    """An int array of positions in `categories`."""

    name: str
    categories: tuple[Any, ...]


class Tagged(NamedTuple):
    """An int array of positions in `alternatives`, then the inputs of each alternative."""

    name: str
    alternatives: tuple[Any, ...]


class Rows(NamedTuple):
    """A flat table, then an int array of the offsets at which the elements' rows start."""

    name: str
    type: type
    length: int
