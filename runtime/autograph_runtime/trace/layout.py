"""How a traced function's result is read from the outputs of its graph, by their positions."""

from typing import Any, NamedTuple

OBJECT_RESULTS = ("object results",)  # a hint: an int beside floats has to stay an int


class Column(NamedTuple):
    """Each element's value is in one output. `type` is its class, or `object` if that varies."""

    output: int
    type: type


class Fixed(NamedTuple):
    """Every element has this same object."""

    value: Any


class Numbers(NamedTuple):
    """An int64 output that holds ints where the bool output `is_int` is set, else floats' bits."""

    is_int: int
    payload: int


class Record(NamedTuple):
    """A value made of parts, of class `type`.

    `keys` is None for a tuple, named tuple, list or complex (real, imag). For a dict they are its
    keys, and for any other class the names of the instance's attributes.
    """

    type: type
    keys: tuple[Any, ...] | None
    parts: tuple["Layout", ...]


class Either(NamedTuple):
    """Each element has the alternative that the output `tag` (bool or int) gives the index of."""

    tag: int
    alternatives: tuple["Layout", ...]


Layout = Column | Fixed | Numbers | Record | Either
