"""Operators and truth, on any value."""

import datetime
import enum
import sys
from collections.abc import Callable
from decimal import Context, Decimal, localcontext
from functools import partial
from operator import contains as _contains
from typing import Any

import numpy as np
from autograph_runtime.errors import an_instance
from autograph_runtime.ir import Kind
from autograph_runtime.trace import arithmetic, exceptions, logic, tables
from autograph_runtime.trace.active import Marker
from autograph_runtime.trace.branches import bail_where, cond, only, split, usable, where
from autograph_runtime.trace.forcing import forced
from autograph_runtime.trace.instances import Instance
from autograph_runtime.trace.mapped import pure_call
from autograph_runtime.trace.operators import BINARY, COMPARISONS, UNARY, function_of
from autograph_runtime.trace.plain import is_atom_type, is_static
from autograph_runtime.trace.signals import Unstageable
from autograph_runtime.trace.value_types import VALUE_TYPES, Compound
from autograph_runtime.trace.values import (
    Choice,
    Mutable,
    Struct,
    Symbol,
    is_number,
    is_small_int,
    type_of,
)
from autograph_runtime.trace.wide import operators as wide

from autograph.staging import attributes, calls, items, iteration, registry
from autograph.staging.derivatives import slopes
from autograph.staging.lookup import special, staged_type
from autograph.staging.protocol import symbolic_numbers

_WIDENING = ("+", "-", "*", "/", "//", "%", "**")  # an int beside a float is converted first
_INTS = (bool, int)
_REALS = {bool, int, float}
_SCALARS = {*_REALS, str, type(None)}
_HASH_AS_EQUAL = (type(None), bool, int, float, str, bytes, np.int64, np.float64, datetime.date)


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
    cls = type_of(value)
    if type(value) is Marker:
        raise Unstageable("a variable is tested before it has a value")
    if value is NotImplemented:
        raise Unstageable("NotImplemented is tested, which warns or raises")
    if type(value) is Symbol and is_number(value):
        return arithmetic.truth(value)
    if (flag := registry.type_for(value).truth(value)) is not NotImplemented:
        return flag
    if method := attributes.users_method(value, "__bool__"):
        if where(result := calls.call(method), lambda r: type_of(r) is bool) is not True:
            raise Unstageable("__bool__ does not return a bool")
        return result
    if is_atom_type(cls) or special(value, "__bool__"):
        return pure_call(bool, [value])
    return binary("!=", items.length(value), 0) if special(value, "__len__") else True


def operate(symbol: str, *operands: Any) -> Any:
    """An operator in autograph's own code, which keeps machine ints as they are."""
    if len(operands) == 2:
        return (_on_scalars if all(map(is_number, operands)) else binary)(symbol, *operands)
    is_int = type(operands[0]) is Symbol and operands[0].type is int
    return (_on_scalars if is_int else unary)(symbol, *operands)


def unary(symbol: str, value: Any) -> Any:
    def apply(one: Any) -> Any:
        if symbol == "~" and type_of(one) is bool and sys.version_info >= (3, 12):
            raise Unstageable("~ on a bool warns")
        if (result := registry.type_for(one).unary(symbol, one)) is not NotImplemented:
            return result
        method = _method(one, UNARY[symbol].method)
        return method() if method else _on_scalars(symbol, one)

    return split(apply, value)


def binary(symbol: str, left: Any, right: Any) -> Any:
    if is_number(left) and is_number(right):
        result = wide.binary(symbol, left, right) if type_of(left) in _INTS else NotImplemented
        return _on_scalars(symbol, left, right) if result is NotImplemented else result
    if type(left) is Choice or type(right) is Choice:
        a, b = usable(left), usable(right)
        left, right = (_undivided(symbol, x, y) for x, y in ((a, b), (b, a)))
    return split(partial(_binary, symbol), left, right)


def formula(steps: tuple[Any, ...], /, **variables: Any) -> Any:
    """Work out numbers, names of variables and binary operators, given in postfix order."""
    stack: list[Any] = []
    for step in steps:
        if step in BINARY:
            right = stack.pop()
            stack[-1] = binary(step, stack[-1], right)
        else:
            stack.append(variables.get(step, step))
    return stack[0]


def _undivided(symbol: str, value: Any, other: Any) -> Any:
    """An operand in a form that spares a case split, if it has one."""
    if _may_widen(symbol, value, other):
        return value.as_float
    if type(value) is Choice and type(other) is Compound and other.type in VALUE_TYPES:
        if all(type(option) is other.type for _, option in value.cases):
            return tables.as_compound(value, other)
    return value


def _may_widen(symbol: str, value: Any, other: Any) -> bool:
    """Whether an int-or-float may be taken as its float value, since the result cannot tell."""
    if not _is_numeric_choice(value):
        return False
    is_float = type(other) is not Choice and type_of(other) is float
    if is_float and symbol in _WIDENING:
        return True
    if symbol != "/" and symbol not in COMPARISONS:
        return False
    other_exact = other.exact if _is_numeric_choice(other) else is_float or is_small_int(other)
    near_zero = type(other) in (int, float) and abs(other) < 2**53
    return bool((value.exact and other_exact) or (near_zero and symbol != "/"))


def _is_numeric_choice(value: Any) -> bool:
    return type(value) is Choice and value.as_float is not None


def _on_scalars(symbol: str, *operands: Any) -> Any:
    """An operator whose operands are not choices, and run none of the user's code."""
    result = NotImplemented
    if symbolic_numbers(*operands):
        result = (arithmetic.binary if len(operands) == 2 else arithmetic.unary)(symbol, *operands)
    if result is NotImplemented:
        if not is_static(operands) and _is_undefined(symbol, [*map(type_of, operands)]):
            exceptions.throw(exceptions.opaque(TypeError))
        result = pure_call(function_of(symbol, len(operands)), operands)
    return slopes.of_operator(result, symbol, *operands)


def _is_undefined(symbol: str, classes: list[type]) -> bool:
    """Whether an operator refuses all scalars of these classes. Only `%` on text looks further."""
    if not {*classes} <= {*_SCALARS, Decimal} or (symbol == "%" and classes[0] is str):
        return False
    try:
        with localcontext(Context(traps=[])):  # a trapped FloatOperation is a TypeError too
            function_of(symbol, len(classes))(*(None if c is type(None) else c(1) for c in classes))
    except TypeError:
        return True
    return False


def _narrowed(symbol: str, operands: tuple[Any, ...]) -> tuple[Any, ...]:
    """Turn an IntEnum or a huge int into the number that Python would make of it here."""
    if any(type(x) is Symbol and x.type in (bool, int, float) for x in operands):
        operands = tuple(int.__int__(x) if _acts_as_int(symbol, x) else x for x in operands)
    if symbol in _WIDENING and any(type(x) is Symbol and x.kind is Kind.FLOAT for x in operands):
        return tuple(float(x) if type(x) is int and abs(x) < 2**1023 else x for x in operands)
    return operands


def _acts_as_int(symbol: str, value: Any) -> bool:
    names = (f"__{name}__" for name in (BINARY[symbol].method, BINARY[symbol].reflected))
    is_member = issubclass(type(value), enum.IntEnum)
    return is_member and all(special(value, name) is vars(int).get(name) for name in names)


def _binary(symbol: str, left: Any, right: Any) -> Any:
    a, b, row = type_of(left), type_of(right), BINARY[symbol]
    attempts = [(left, row.method, right)]
    if a is not b or symbol in COMPARISONS:
        attempts.append((right, row.reflected, left))
    # A staged type stands in for its own class's methods, but not for those of the other operand.
    strangers = [x for x in attempts if registry.type_for(x[0]) is registry.PLAIN]
    if not any(_method(owner, name) for owner, name, _ in strangers):
        for owner, name in (left, row.method), (right, row.reflected):
            result = staged_type(owner, f"__{name}__").binary(symbol, left, right)
            if result is not NotImplemented:
                return result
    if symbol in ("==", "!=") and a is not b and {a, b} <= _SCALARS and not {a, b} <= _REALS:
        return symbol == "!="
    if is_atom_type(a) and is_atom_type(b):
        return _on_scalars(symbol, *_narrowed(symbol, (left, right)))
    if any(_method(owner, name) for owner, name, _ in attempts):
        overrides = special(right, f"__{row.reflected}__") is not special(
            left, f"__{row.reflected}__"
        )
        if a is not b and issubclass(b, a) and (overrides or symbol in COMPARISONS):
            attempts.reverse()
        return _by_methods(symbol, attempts, left, right)
    if symbol in ("==", "!=") and _compares_by_identity(left, right):
        return compare("is" if symbol == "==" else "is not", left, right)
    return _on_scalars(symbol, left, right)


def _method(owner: Any, name: str) -> Callable[..., Any] | None:
    """The operator method that the user's class gives `owner`."""
    if is_atom_type(type_of(owner)):
        return None
    if method := attributes.users_method(owner, f"__{name}__"):
        return partial(calls.call, method)
    if name == "ne" and special(owner, "__ne__") is object.__ne__:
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
            raise Unstageable(f"{symbol} on {an_instance(type_of(owner))} is not known")
        return rest()
    return unless_declined(method(other), rest)


def unless_declined(result: Any, otherwise: Callable[[], Any]) -> Any:
    declined = where(result, lambda option: option is NotImplemented)
    return cond(declined, otherwise, partial(only, result, lambda x: x is not NotImplemented))


def _declines(owner: Any, name: str, other: Any) -> bool:
    """Whether a built-in operator method is sure to return NotImplemented for `other`."""
    method = special(owner, f"__{name}__")
    if method is None or getattr(method, "__objclass__", None) is object:
        return True
    is_users = all(base.__module__ != "builtins" for base in type_of(other).__mro__[:-1])
    is_scalar = type_of(owner) in (bool, int, float, complex, type(None))
    is_scalar |= issubclass(type_of(owner), datetime.date) and name in ("add", "sub")
    return is_users and (
        is_scalar or (type_of(owner) in (str, tuple, list) and name in ("eq", "ne"))
    )


def _compares_by_identity(left: Any, right: Any) -> bool:
    def is_plain(value: Any) -> bool:
        return type(value) is not Symbol and special(value, "__eq__") is object.__eq__

    def is_aloof(value: Any) -> bool:
        return type_of(value) in (bool, int, float, str, tuple, list, dict, type(None))

    operands = (left, right)
    if any(map(is_plain, operands)) or type_of(left) is not type_of(right):
        numbers = all(type_of(value) in (bool, int, float) for value in operands)
        return not numbers and all(is_plain(value) or is_aloof(value) for value in operands)
    return False


def inplace(symbol: str, left: Any, right: Any) -> Any:
    name = f"__i{BINARY[symbol].method}__"

    def apply(target: Any) -> Any:
        if special(target, name) is None:
            return binary(symbol, target, right)
        if method := attributes.users_method(target, name):
            return unless_declined(
                calls.call(method, right), partial(binary, symbol, target, right)
            )
        return split(partial(change, target), right)

    def change(target: Any, operand: Any) -> Any:
        if (result := registry.type_for(target).inplace(symbol, target, operand)) is NotImplemented:
            raise Unstageable(f"{symbol}= changes {an_instance(type_of(target))}")
        return result

    if is_number(left) or (type(left) is Choice and left.as_float is not None):
        return binary(symbol, left, right)
    return split(apply, left)


def compare(symbol: str, left: Any, right: Any) -> Any:
    if symbol in COMPARISONS:
        return binary(symbol, left, right)
    flag = identical(left, right) if symbol.startswith("is") else split(_has, right, left)
    return logic.negate(flag) if "not" in symbol else flag


def _has(container: Any, item: Any) -> Any:
    found = staged_type(container, "__contains__").contains(container, item)
    if found is not NotImplemented:
        return found
    if is_atom_type(type_of(container)):
        return pure_call(_contains, (container, item))
    if method := attributes.users_method(container, "__contains__"):
        return truth(calls.call(method, item))
    if special(container, "__contains__"):
        return pure_call(_contains, (container, item))
    return search(container, item)


def search(iterable: Any, item: Any) -> Any:
    """Whether iterating finds `item`."""
    return iteration.search(iterable, lambda other: matches(other, item))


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
    is_unknown = any(type(value) is Symbol and value.type is object for value in (left, right))
    if a is not b and not is_unknown:
        return False
    if Symbol in (type(left), type(right)) and (
        a in (bool, np.bool_) or hasattr(a, "_member_map_")
    ):
        return truth(_on_scalars("==", left, right))
    if type(left) is Instance and type(right) is Instance:
        return left.parts[0] == right.parts[0]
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
        if issubclass(type_of(a), float | complex | Decimal) and type_of(a) is type_of(b):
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
