"""Bytearrays: lists of ints in memory, whose range is checked."""

from collections.abc import Callable
from typing import Any

from autograph_runtime.errors import an_instance
from autograph_runtime.ir import opcodes
from autograph_runtime.trace import arithmetic, exceptions, logic
from autograph_runtime.trace.branches import split
from autograph_runtime.trace.signals import Unstageable
from autograph_runtime.trace.stored import Stored
from autograph_runtime.trace.tracer import current
from autograph_runtime.trace.values import any_of, type_of

from autograph.staging import calls, cursors, items, iteration, operators, sequences, sites
from autograph.staging.protocol import Overload, Overloads, StagedType, by_cases
from autograph.staging.types import stored, tuples

_BYTES = (bytes, bytearray)


class ByteArray(Stored):
    def __init__(self, numbers: Stored) -> None:
        """It takes over the memory of a list of ints."""
        vars(self).update(vars(numbers), type=bytearray)

    def numbers(self) -> Stored:
        """The same memory, as a list."""
        alias = Stored.__new__(Stored)
        vars(alias).update(vars(self), type=list)
        return alias


def _byte(value: Any) -> Any:
    def checked(one: Any) -> Any:
        number = sequences.as_int(one, "a byte")
        fits = arithmetic.primitive(opcodes.UnsignedLess, number, 256)
        exceptions.throw_where(logic.negate(fits), ValueError)
        return number

    return split(checked, value)


def _numbers(source: Any) -> Stored:
    """A new list of the bytes that an iterable gives."""
    if type(source) is ByteArray:
        return sequences.copied(source, list)
    is_plain = type_of(source) in (bytes, list, tuple, range) or type(source) is iteration.Iterator
    if not is_plain:
        raise Unstageable(f"bytes are taken from {an_instance(type_of(source))}")
    (result := sites.in_memory(list, sites.here("bytes"))).expect(any_of(int))
    iteration.for_each(source, lambda item: result.append(_byte(item)), roll=True)
    return result


def _bytearray(source: Any = (), /) -> ByteArray:
    if type_of(source) is not int:
        return ByteArray(_numbers(source))
    exceptions.throw_where(source < 0, ValueError)
    zero = current().builder.emit(opcodes.Identity, [0], int)  # a constant would take no memory
    return ByteArray(sequences.repeated(list, (zero,), source))


def _as_bytes(owner: ByteArray, /) -> Any:
    return calls.call(bytes, owner.numbers())


def _on_byte(method: Callable[..., Any]) -> Overload:
    def overload(owner: ByteArray, item: Any, /) -> Any:
        return method(owner.numbers(), _byte(item)) if type_of(item) is int else NotImplemented

    return by_cases(overload)


def _through_bytes(name: str) -> Overload:
    return lambda owner, /, *args: calls.call(getattr(bytes, name), _as_bytes(owner), *args)


def _extend(owner: ByteArray, source: Any, /) -> None:
    sequences.extend(owner.numbers(), _numbers(source))


class ByteArrays(StagedType):
    methods = {
        bytearray.append: lambda owner, item, /: owner.append(_byte(item)),
        bytearray.extend: by_cases(_extend),
        bytearray.count: _on_byte(stored.count),
        bytearray.index: _on_byte(stored.index),
        bytearray.copy: lambda owner, /: _bytearray(owner),
        bytes: _as_bytes,
        **{getattr(bytearray, name): _through_bytes(name) for name in ("decode", "hex")},
        **{getattr(bytearray, name): stored.CHANGES[name] for name in ("pop", "reverse", "clear")},
    }

    def binary(self, symbol: str, left: Any, right: Any) -> Any:
        owner, other = (left, right) if type(left) is ByteArray else (right, left)
        if symbol == "*" and tuples.is_count(other):
            sequences.repeat(result := _numbers(owner), other)
            return ByteArray(result)
        if type_of(other) not in _BYTES or type(other) is bytearray:
            return NotImplemented
        if symbol == "+" and owner is left:
            _extend(result := _bytearray(owner), other)
            return result
        if symbol in ("==", "!="):
            return stored.compare(symbol, owner.numbers(), _numbers(other))
        return NotImplemented

    def inplace(self, symbol: str, target: ByteArray, operand: Any) -> Any:
        if symbol != "+" or type_of(operand) is not bytes:
            return NotImplemented
        _extend(target, operand)
        return target

    def length(self, owner: ByteArray) -> Any:
        return owner.length()

    def cursor(self, owner: ByteArray) -> Any:
        return cursors.InStored(owner)

    def contains(self, owner: ByteArray, item: Any) -> Any:
        return operators.search(owner, _byte(item)) if type_of(item) is int else NotImplemented

    def get_item(self, owner: ByteArray, key: Any) -> Any:
        found = items.get_item(owner.numbers(), key)
        return ByteArray(found) if type_of(key) is slice else found

    def set_item(self, owner: ByteArray, key: Any, value: Any) -> None:
        with (
            exceptions.barred()
        ):  # which is checked first, the index or the value, varies by version
            given = split(_numbers, value) if type_of(key) is slice else _byte(value)
        if type_of(key) is slice:
            sequences.assign_slice(owner, key, given)
        else:
            owner.put(sequences.position(owner, key), given)


TYPES = [ByteArrays(ByteArray)]
OVERLOADS: Overloads = {bytearray: by_cases(_bytearray)}
