"""What a file in `types/` or `libraries/` gives the dispatch core. It may define any of these:

TYPES      `StagedType` instances: what operators, attributes and methods do on a class's values.
OVERLOADS  A table from a real callable to its staged form. Several files may list one callable.
PURE       Callables that have no effect: run now on static data, and else once for each lane.

Files in `optional/` do the same. A hook or an overload declines by returning NotImplemented, and an
overload also by a signature that does not fit. The next one is tried, and at last the general
rules: a method written in Python is traced, and a pure one is called.
"""

import functools
import inspect
from collections.abc import Callable, Collection, Mapping, Sequence
from typing import Any

from autograph_runtime.trace.branches import bail_where, only, split, where
from autograph_runtime.trace.mapped import pure_call
from autograph_runtime.trace.values import Choice, Symbol, is_number, type_of

Overload = Callable[..., Any]
Overloads = dict[Any, Overload]

DECLINED: Any = object()


class StagedType:
    """Python's operations on the values of `classes`, static or symbolic.

    A class is one that the user sees, or one of our stand-ins, which comes first. Choices have been
    split: no hook sees one as its value, key or operand. One that is also a `ValueType` merges in
    branches and loops, and goes in and out of columns.
    """

    # Staged forms of callables whose first argument is of this type: `str.upper`, but also `int`.
    methods: Overloads = {}
    subclasses = False  # whether it also serves the operations that a subclass inherits
    binds = False  # whether a class's attribute of this type is a method, as a function is

    def __init__(self, *classes: type) -> None:
        self.classes = classes

    def binary(self, symbol: str, left: Any, right: Any) -> Any:
        """An arithmetic operator or a comparison, with a value of this type on either side."""
        return NotImplemented

    def inplace(self, symbol: str, target: Any, operand: Any) -> Any:
        return NotImplemented

    def unary(self, symbol: str, value: Any) -> Any:
        """`-`, `+`, `~` or `abs`."""
        return NotImplemented

    def truth(self, value: Any) -> Any:
        return NotImplemented

    def attribute(self, value: Any, name: str) -> Any:
        """An attribute that is data. Methods are found in the real class."""
        return NotImplemented

    def call(self, value: Any, args: tuple[Any, ...], kwargs: dict[str, Any]) -> Any:
        """Declines with DECLINED, since a call may well return NotImplemented."""
        return DECLINED

    def length(self, value: Any) -> Any:
        return NotImplemented

    def cursor(self, value: Any) -> Any:
        """A `Cursor` over what iteration gives."""
        return NotImplemented

    def contains(self, container: Any, item: Any) -> Any:
        return NotImplemented

    def get_item(self, container: Any, key: Any) -> Any:
        return NotImplemented

    def set_item(self, container: Any, key: Any, value: Any) -> Any:
        return NotImplemented

    def del_item(self, container: Any, key: Any) -> Any:
        return NotImplemented


def accepts(signature: inspect.Signature, args: Sequence[Any], kwargs: Mapping[str, Any]) -> bool:
    try:
        signature.bind(*args, **kwargs)
    except TypeError:
        return False
    return True


def regrouped(
    values: Sequence[Any], names: Collection[str]
) -> tuple[tuple[Any, ...], dict[str, Any]]:
    """`args` and `kwargs`, from their values in one row and the keywords' names."""
    count = len(values) - len(names)
    return tuple(values[:count]), dict(zip(names, values[count:], strict=True))


def by_cases(overload: Overload, count: int | None = None) -> Overload:
    """An overload that sees no choice in its first `count` positional arguments, or in any."""

    @functools.wraps(overload)
    def wrapper(*args: Any, **kwargs: Any) -> Any:
        head, rest = args[:count], args[count:] if count else ()
        result = split(lambda *cases: overload(*cases, *rest, **kwargs), *head)
        if type(result) is Choice and any(option is NotImplemented for _, option in result.cases):
            declined = where(result, lambda option: option is NotImplemented)
            bail_where(declined, "a function is known for only some forms of its arguments")
            return only(result, lambda option: option is not NotImplemented)
        return result

    return wrapper


def or_pure(function: Any, overload: Overload) -> Overload:
    """`by_cases`, where a case that the overload declines is left to the function itself."""

    @functools.wraps(overload)
    def attempt(*args: Any, **kwargs: Any) -> Any:
        result = overload(*args, **kwargs)
        return pure_call(function, args, kwargs) if result is NotImplemented else result

    return by_cases(attempt)


def symbolic_numbers(*values: Any) -> bool:
    return all(map(is_number, values)) and any(type(value) is Symbol for value in values)


def python_numbers(*values: Any) -> bool:
    return symbolic_numbers(*values) and all(type_of(v) in (bool, int, float) for v in values)


def widened(value: Any) -> Any:
    """An int-or-float as a float, for a function that would convert it anyway."""
    return value.as_float if type(value) is Choice and value.as_float is not None else value
