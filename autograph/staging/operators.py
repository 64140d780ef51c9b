"""Operators and truth, on any value."""

import datetime
import enum
from collections.abc import Callable
from functools import partial
from typing import Any

import numpy as np
from autograph_runtime.trace import arithmetic, logic
from autograph_runtime.trace.active import Marker
from autograph_runtime.trace.branches import bail_where, cond, ladder, only, split, where
from autograph_runtime.trace.forcing import forced
from autograph_runtime.trace.mapped import pure_call
from autograph_runtime.trace.operators import as_floats, scalar_operator
from autograph_runtime.trace.plain import is_atom_type, is_static
from autograph_runtime.trace.signals import Unstageable
from autograph_runtime.trace.values import (
    Choice,
    Mutable,
    Struct,
    Symbol,
    is_number,
    type_of,
    unboxed,
)

from autograph.staging import arrays, attributes, calls, containers, items

_METHODS = {
    "+": "add",
    "-": "sub",
    "*": "mul",
    "/": "truediv",
    "//": "floordiv",
    "%": "mod",
    "**": "pow",
    "@": "matmul",
    "&": "and",
    "|": "or",
    "^": "xor",
    "<<": "lshift",
    ">>": "rshift",
}
_COMPARISONS = {
    "==": ("eq", "eq"),
    "!=": ("ne", "ne"),
    "<": ("lt", "gt"),
    "<=": ("le", "ge"),
    ">": ("gt", "lt"),
    ">=": ("ge", "le"),
}
_HASH_AS_EQUAL = (type(None), bool, int, float, str, bytes, np.int64, np.float64, datetime.date)
_UNARY = {"-": "__neg__", "+": "__pos__", "~": "__invert__", "abs": "__abs__"}


def truth(value: Any) -> Any:
    """`bool(value)`, as a flag."""
    cls = type(value)
    if cls is bool:
        return value
    if cls is Symbol and is_number(value):
        return arithmetic.truth(value)
    if cls is Choice and value.as_float is not None:
        return truth(value.as_float)
    return split(_truth, value)


def _truth(value: Any) -> Any:
    value = unboxed(value)
    cls = type_of(value)
    if type(value) is Marker:
        raise Unstageable("a variable is tested before it has a value")
    if value is NotImplemented:
        raise Unstageable("NotImplemented is tested, which warns or raises")
    if type(value) is Symbol and is_number(value):
        return arithmetic.truth(value)
    if method := attributes.users_method(value, "__bool__"):
        if where(result := calls.call(method), lambda r: type_of(r) is bool) is not True:
            raise Unstageable("__bool__ does not return a bool")
        return result
    if is_atom_type(cls) or (attributes.special(value, "__bool__") and cls is not range):
        return pure_call(bool, [value])
    return binary("!=", items.length(value), 0) if attributes.special(value, "__len__") else True


def unary(symbol: str, value: Any) -> Any:
    def apply(one: Any) -> Any:
        if not is_atom_type(type_of(one)) and (
            method := attributes.users_method(one, _UNARY[symbol])
        ):
            return calls.call(method)
        return (
            arrays.operator(symbol, one)
            if type_of(one) is np.ndarray
            else scalar_operator(symbol, one)
        )

    return split(apply, value)


def binary(symbol: str, left: Any, right: Any) -> Any:
    if is_number(left) and is_number(right):
        symbolic = type(left) is Symbol or type(right) is Symbol
        result = arithmetic.binary(symbol, left, right) if symbolic else NotImplemented
        return scalar_operator(symbol, left, right) if result is NotImplemented else result
    return split(partial(_binary, symbol), *as_floats(symbol, (left, right)))


def _binary(symbol: str, left: Any, right: Any) -> Any:
    a, b = type_of(left), type_of(right)
    if is_atom_type(a) and is_atom_type(b):
        return scalar_operator(symbol, left, right)
    forward, reflected = _COMPARISONS.get(symbol) or (_METHODS[symbol], "r" + _METHODS[symbol])
    attempts = [(left, forward, right)]
    if a is not b or symbol in _COMPARISONS:
        attempts.append((right, reflected, left))
    if any(_method(owner, name) for owner, name, _ in attempts):
        overrides = attributes.special(right, f"__{reflected}__") is not attributes.special(
            left, f"__{reflected}__"
        )
        if a is not b and issubclass(b, a) and (overrides or symbol in _COMPARISONS):
            attempts.reverse()
        return _by_methods(symbol, attempts, left, right)
    if np.ndarray in (a, b):
        return arrays.operator(symbol, left, right)
    if (result := containers.operator(symbol, left, right)) is not NotImplemented:
        return result
    if symbol in ("==", "!=") and _compares_by_identity(left, right):
        return compare("is" if symbol == "==" else "is not", left, right)
    return scalar_operator(symbol, left, right)


def _method(owner: Any, name: str) -> Callable[[Any], Any] | None:
    """The operator method that the user's class gives `owner`."""
    if is_atom_type(type_of(owner)) or type_of(owner) is np.ndarray:
        return None
    if method := attributes.users_method(owner, f"__{name}__"):
        return partial(calls.call, method)
    if name == "ne" and attributes.special(owner, "__ne__") is object.__ne__:
        equals = _method(owner, "eq")
        return equals and (lambda other: split(_inverse, equals(other)))
    return None


def _inverse(equal: Any) -> Any:
    return equal if equal is NotImplemented else logic.negate(truth(equal))


def _by_methods(symbol: str, attempts: list[tuple[Any, str, Any]], left: Any, right: Any) -> Any:
    if not attempts:
        if symbol not in ("==", "!="):
            raise Unstageable(f"neither operand supports {symbol}")
        return compare("is" if symbol == "==" else "is not", left, right)
    (owner, name, other), rest = (
        attempts[0],
        partial(_by_methods, symbol, attempts[1:], left, right),
    )
    if (method := _method(owner, name)) is None:
        if not _declines(owner, name, other):
            raise Unstageable(f"{symbol} on a {type_of(owner).__name__} is not known")
        return rest()
    return _unless_declined(method(other), rest)


def _declines(owner: Any, name: str, other: Any) -> bool:
    """Whether a built-in operator method is sure to return NotImplemented for `other`."""
    method = attributes.special(owner, f"__{name}__")
    if method is None or getattr(method, "__objclass__", None) is object:
        return True
    is_users = all(base.__module__ != "builtins" for base in type_of(other).__mro__[:-1])
    is_scalar = type_of(owner) in (bool, int, float, complex, type(None))
    return is_users and (
        is_scalar or (type_of(owner) in (str, tuple, list) and name in ("eq", "ne"))
    )


def _compares_by_identity(left: Any, right: Any) -> bool:
    def is_plain(value: Any) -> bool:
        return type(value) is not Symbol and attributes.special(value, "__eq__") is object.__eq__

    def is_aloof(value: Any) -> bool:
        return type_of(value) in (bool, int, float, str, tuple, list, dict, type(None))

    operands = (left, right)
    if any(map(is_plain, operands)) or type_of(left) is not type_of(right):
        numbers = all(type_of(value) in (bool, int, float) for value in operands)
        return not numbers and all(is_plain(value) or is_aloof(value) for value in operands)
    return False


def inplace(symbol: str, left: Any, right: Any) -> Any:
    def apply(target: Any) -> Any:
        name = f"__i{_METHODS[symbol]}__"
        if type_of(target) is np.ndarray:
            return arrays.inplace(symbol, target, right)
        if attributes.special(target, name) is None:
            return binary(symbol, target, right)
        if not (method := attributes.users_method(target, name)):
            return split(partial(_inplace_sequence, symbol, target), right)
        return _unless_declined(calls.call(method, right), partial(binary, symbol, target, right))

    if is_number(left) or (type(left) is Choice and left.as_float is not None):
        return binary(symbol, left, right)
    return split(apply, left)


def _inplace_sequence(symbol: str, target: Any, operand: Any) -> Any:
    """A list changes itself only if the operand's reflected method has declined."""
    name = _METHODS[symbol]
    if type_of(target) is not list:
        raise Unstageable(f"{symbol}= changes a {type_of(target).__name__}")
    change = partial(calls.call, attributes.special(target, f"__i{name}__"), target, operand)
    if method := _method(operand, "r" + name):
        return _unless_declined(method(target), change)
    is_count = symbol == "*" and type_of(operand) in (bool, int, np.int64)
    if is_count or attributes.special(operand, f"__r{name}__") is None:
        return change()
    if issubclass(type_of(operand), np.ndarray | np.generic):
        return binary(symbol, target, operand)
    raise Unstageable(f"{symbol}= is given a list and a {type_of(operand).__name__}")


def _unless_declined(result: Any, otherwise: Callable[[], Any]) -> Any:
    declined = where(result, lambda option: option is NotImplemented)
    return cond(declined, otherwise, partial(only, result, lambda x: x is not NotImplemented))


def compare(symbol: str, left: Any, right: Any) -> Any:
    if symbol in _COMPARISONS:
        return binary(symbol, left, right)
    flag = identical(left, right) if symbol.startswith("is") else items.contains(right, left)
    return logic.negate(flag) if "not" in symbol else flag


def identical(left: Any, right: Any) -> Any:
    if right is None or left is None:
        return where(left if right is None else right, _is_none)
    return split(_identical, left, right)


def _is_none(value: Any) -> bool:
    return _identical(value, None) is True


def _identical(left: Any, right: Any) -> Any:
    a, b = type_of(left), type_of(right)
    if left is right and not (type(left) is Symbol and is_number(left)):
        return True
    if a is not b and object not in (a, b):
        return False
    if Symbol in (type(left), type(right)) and (
        a in (bool, np.bool_) or hasattr(a, "_member_map_")
    ):
        return truth(scalar_operator("==", left, right))
    for value in (left, right):
        is_copy = type(value) is Mutable and value.frozen
        if is_copy or isinstance(value, Symbol | Struct) or (a is tuple and not is_static(value)):
            raise forced(f"`is` compares {a.__name__} values that vary", left, right)
    if a in (int, float, complex, str, bytes, tuple) and left == right:
        raise Unstageable(f"`is` compares equal {a.__name__} values; use ==")
    return False


def matches(left: Any, right: Any) -> Any:
    """How containers compare their items: the same object, or equal."""
    if left is right and not isinstance(left, Symbol | Choice):
        return True

    def apply(a: Any, b: Any) -> Any:
        # One symbol stands for every repeat of a calculation, though each makes a NaN of its own.
        if a is b and not (type(a) is Symbol and issubclass(a.type, float)):
            return True
        if issubclass(type_of(a), float | complex) and type_of(a) is type_of(b):
            nans = [truth(x != x) for x in (a, b)]
            if not any(flag is False for flag in nans):
                bail_where(logic.both(*nans), "a NaN is compared with a NaN in a container")
        return truth(binary("==", a, b))

    return split(apply, left, right)


def can_look_up(items: tuple[Any, ...], item: Any) -> bool:
    """Whether hashing finds `item` among these static `items` exactly where `matches` would."""

    def is_plain(value: Any) -> bool:
        return type_of(value) in _HASH_AS_EQUAL or issubclass(type_of(value), enum.Enum)

    is_fixed = is_static(items) and all(is_plain(x) and x == x for x in items)
    return is_fixed and is_plain(item) and is_atom_type(type_of(item))


def lexicographic(symbol: str, left: tuple[Any, ...], right: tuple[Any, ...]) -> Any:
    """Compare two sequences by their first items that differ, or else by their lengths."""

    def differ(a: Any, b: Any) -> Any:
        return logic.negate(matches(a, b))

    def decide(a: Any, b: Any) -> Any:
        return symbol == "!=" if symbol in ("==", "!=") else binary(symbol, a, b)

    arms = [(partial(differ, *p), partial(decide, *p)) for p in zip(left, right, strict=False)]
    return ladder(arms, partial(binary, symbol, len(left), len(right)))
