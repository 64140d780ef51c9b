"""What traced code holds in place of Python values that are not known until the program runs."""

import copy
import math
from collections.abc import Callable, Hashable, Iterable
from typing import Any, NoReturn, Self

import numpy as np

from autograph_runtime.ir import Operation, Value, opcodes
from autograph_runtime.ir.kinds import EXACT_INT, INT_MAX, INT_MIN, NUMBER_KINDS
from autograph_runtime.ir.nodes import clock
from autograph_runtime.trace.active import UNBOUND, active, outside_graph
from autograph_runtime.trace.forcing import Composite, forced


def _operator(symbol: str, reflected: bool = False) -> Callable[..., Any]:
    def method(*operands: Any) -> Any:
        if (tracer := active.get()) is None:
            raise outside_graph()
        return tracer.language.operate(symbol, *(operands[::-1] if reflected else operands))

    return method


def _both_ways(symbol: str) -> tuple[Callable[..., Any], Callable[..., Any]]:
    return _operator(symbol), _operator(symbol, reflected=True)


def _forcing(use: str) -> Callable[..., Any]:
    def method(self: Any, *_: Any) -> NoReturn:
        raise forced(f"a value that varies is used {use}", self)

    return method


class Symbolic:
    """Python's operators, for graphs built by hand. Any other use of the value is refused."""

    __slots__ = ()
    __array_ufunc__ = None  # makes NumPy scalars defer to the reflected operators

    __add__, __radd__ = _both_ways("+")
    __sub__, __rsub__ = _both_ways("-")
    __mul__, __rmul__ = _both_ways("*")
    __truediv__, __rtruediv__ = _both_ways("/")
    __floordiv__, __rfloordiv__ = _both_ways("//")
    __mod__, __rmod__ = _both_ways("%")
    __pow__, __rpow__ = _both_ways("**")
    __lshift__, __rlshift__ = _both_ways("<<")
    __rshift__, __rrshift__ = _both_ways(">>")
    __and__, __rand__ = _both_ways("&")
    __or__, __ror__ = _both_ways("|")
    __xor__, __rxor__ = _both_ways("^")
    __lt__, __gt__ = _operator("<"), _operator(">")
    __le__, __ge__ = _operator("<="), _operator(">=")
    __eq__, __ne__ = _operator("=="), _operator("!=")
    __neg__, __pos__, __invert__ = _operator("-"), _operator("+"), _operator("~")
    __abs__ = _operator("abs")
    __hash__ = object.__hash__  # placeholders are the keys of `Graph.run`'s feeds
    __bool__ = _forcing("as a plain truth value; use cond or while_loop")
    __index__ = __int__ = __float__ = _forcing("as a plain number")


class Symbol(Symbolic, Value):
    """A value of the graph, as traced code holds it."""

    __slots__ = ("sample",)  # of an object column: one possible item, to find result types with
    sample: Any

    def __repr__(self) -> str:
        return f"<{self.type.__name__} from {self.op.name}>"


def any_of(cls: type) -> Symbol:
    """A value that is not traced yet, to widen a shape with."""
    return Symbol(Operation(opcodes.Placeholder, (), None), cls)


class Choice(Symbolic, Composite):
    """One of a few alternatives of different forms. In each lane exactly one flag is true.

    A choice of numbers has `as_float`, its value as a float, which spares most arithmetic a case
    split. It is `exact` if that conversion loses nothing.
    """

    def __init__(
        self, cases: Iterable[tuple[Any, Any]], as_float: Any = None, exact: bool = False
    ) -> None:
        self.cases = self.parts = tuple(cases)  # (flag, alternative)
        self.as_float = as_float
        self.exact = exact

    def with_options(self, change: Callable[[Any], Any]) -> "Choice":
        return Choice(((f, change(option)) for f, option in self.cases), self.as_float, self.exact)


class Poison:
    """An alternative that could not be kept. Lanes bail when they use it."""

    def __init__(self, reason: str) -> None:
        self.reason = reason


class Struct(Composite):
    """An immutable object of class `type`, made of parts that may be symbolic.

    Structs merge part by part if they agree in class, `label` and length. One that
    `is_record` may be a result: its one part is a `Mutable`, and its method `as_record` gives a
    `Form` and the values for it.
    """

    is_record = False

    def __init__(self, cls: type, *parts: Any, label: Any = None) -> None:
        self.type = cls
        self.parts = parts
        self.label = label

    def with_parts(self, parts: Iterable[Any]) -> Self:
        twin = copy.copy(self)
        twin.parts = tuple(parts)
        return twin

    def meet(self, other: Any) -> None:
        """Told of each other value that this one is merged with."""


class Compound(Symbolic, Struct):
    """An instance of a value type, such as `complex`. Its parts are machine numbers."""


class InMemory(Struct):
    """A reference to a container in the lane's memory. Its parts never change, but its items do."""

    def length(self) -> Any:
        raise NotImplementedError

    def pin(self) -> None:
        raise NotImplementedError

    def as_object(self) -> tuple[Symbol, Callable[[Any], Any]] | None:
        """One object for each lane, and what makes the real container of it, if that is known."""
        return None

    def spelled_out(self) -> Any:
        """What a `Mutable` would have as its ITEMS."""
        raise NotImplementedError


class ZeroDim(Struct):
    """An array of no dimensions, such as `np.where` gives for scalars. Its part is its item."""


def scalar_of(value: Any) -> Any:
    """The item of an array of no dimensions. Any other value as it is."""
    return value.parts[0] if type(value) is ZeroDim else value


class Mutable:
    """An object of class `type` made during the trace. Only the heap writes its `fields`.

    A list, dict or set has one field, ITEMS: a tuple (of pairs, for a dict) or a choice of tuples.
    A `frozen` one is a copy that stands for several objects, so it may not change.
    """

    is_outside = False  # whether it is a copy of something older than the trace
    sites: frozenset[Hashable] = frozenset()  # where it was made, if it could be made in memory
    holders: frozenset[Hashable] = frozenset()  # the sites of sequences that keep a copy of it

    def __init__(self, cls: type, fields: dict[Any, Any], frozen: bool = False) -> None:
        self.type = cls
        self.fields = fields
        self.frozen = frozen
        self.serial = next(clock)

    def with_fields(self, fields: dict[Hashable, Any]) -> "Mutable":
        """A frozen copy."""
        twin = Mutable(self.type, fields, frozen=True)
        twin.is_outside, twin.sites, twin.holders = self.is_outside, self.sites, self.holders
        return twin

    def get(self, key: Hashable) -> Any:
        return self.fields.get(key, UNBOUND)

    def put(self, key: Hashable, value: Any) -> None:
        self.fields[key] = value


ITEMS = ("items",)  # cannot be an attribute's name

MODELS = (Symbol, Choice, Poison, Struct, Mutable)


def type_of(value: Any) -> type:
    """The class that the user's code sees. Not for a choice."""
    cls = type(value)
    return value.type if issubclass(cls, (Symbol, Struct, Mutable)) else cls


def is_number(value: Any) -> bool:
    """Whether a lane can hold this as a machine number."""
    cls = type(value)
    if cls is Symbol:
        return value.type in NUMBER_KINDS
    return INT_MIN <= value <= INT_MAX if cls is int else cls in NUMBER_KINDS


def is_small_int(value: Any) -> bool:
    """Whether this is an int or bool that is known to convert to a float exactly."""
    return type_of(value) is bool or (type(value) is int and abs(value) <= EXACT_INT)


def is_tuple(value: Any) -> bool:
    """Whether this is a tuple or a named tuple, which hold symbolic items as they are."""
    cls = type(value)
    return cls is tuple or (issubclass(cls, tuple) and hasattr(cls, "_fields"))


def same(a: Any, b: Any) -> bool:
    """Whether no program can tell two values apart, short of `is` on numbers and strings."""
    if a is b:
        return True
    cls = type(a)
    if cls is not type(b):
        return False
    if cls is float or cls is np.float64:
        return bool(a == b or (a != a and b != b)) and math.copysign(1, a) == math.copysign(1, b)
    if cls is complex:
        return same(a.real, b.real) and same(a.imag, b.imag)
    if cls is tuple:
        return len(a) == len(b) and all(map(same, a, b))
    return cls in (int, str, bytes, np.int64) and bool(a == b)
