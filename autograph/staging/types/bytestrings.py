"""Bytes, one to a word. Most operations are those of the string that has the same code points."""

from collections.abc import Sequence
from functools import partial
from operator import index, methodcaller
from typing import Any

import numpy as np
from autograph_runtime.ir import opcodes
from autograph_runtime.trace import exceptions, logic, memory
from autograph_runtime.trace.branches import split
from autograph_runtime.trace.mapped import pure_call
from autograph_runtime.trace.plain import is_static
from autograph_runtime.trace.tables import as_compound
from autograph_runtime.trace.tracer import current
from autograph_runtime.trace.value_types import Compound, Memory, Packed, ValueType
from autograph_runtime.trace.values import ITEMS, Mutable, Symbol, type_of

from autograph.prelude.text import coding, searching
from autograph.staging import calls, cursors, items, iteration, operators, text
from autograph.staging.protocol import Overload, Overloads, StagedType, by_cases, or_pure

_ENCODE, _DECODE = methodcaller("encode", "latin-1"), methodcaller("decode", "latin-1")
_ENCODERS = {"utf-8": coding.to_utf8, "utf8": coding.to_utf8, "ascii": coding.to_ascii}
_DECODERS = {"utf-8": coding.from_utf8, "utf8": coding.from_utf8, "ascii": coding.from_ascii}
# The methods that know nothing of case or white space, if they are given an argument.
_AS_FOR_TEXT = """count endswith find index lstrip partition removeprefix removesuffix replace rfind
rindex rpartition rstrip startswith strip"""


def as_text(data: Any) -> Any:
    """The string that has these bytes for its code points."""
    return _DECODE(data) if type(data) is bytes else text.make(*as_compound(data, b"").parts)


def _as_bytes(result: Any) -> Any:
    """A result with bytes in place of its strings."""

    def convert(one: Any) -> Any:
        if type(one) is tuple:
            return tuple(map(_as_bytes, one))
        if type_of(one) is not str:
            return one
        return _ENCODE(one) if type(one) is str else Compound(bytes, *text.parts(one))

    return split(convert, result)


def _method(name: str) -> Overload:
    def overload(*args: Any) -> Any:
        is_known = len(args) > 1 and type_of(args[1]) is bytes and not is_static(args)
        if not is_known or any(type_of(arg) not in (bytes, int) for arg in args):
            return NotImplemented
        given = (as_text(arg) if type_of(arg) is bytes else arg for arg in args)
        return _as_bytes(calls.call(getattr(str, name), *given))

    return or_pure(getattr(bytes, name), overload)


def _coder(coders: dict[str, Any], value: Any, encoding: Any, errors: Any) -> Any:
    if type(encoding) is not str or type(errors) is not str or is_static(value):
        return None
    if (encoding.lower(), errors) == ("ascii", "ignore"):
        return coding.only_ascii
    return coders.get(encoding.lower()) if errors == "strict" else None


def _encode(string: Any, /, encoding: Any = "utf-8", errors: Any = "strict") -> Any:
    encoder = _coder(_ENCODERS, string, encoding, errors)
    return _as_bytes(calls.call(encoder, string)) if encoder else NotImplemented


def _decode(data: Any, /, encoding: Any = "utf-8", errors: Any = "strict") -> Any:
    decoder = _coder(_DECODERS, data, encoding, errors)
    return calls.call(decoder, as_text(data)) if decoder else NotImplemented


def _hex(data: Any, /) -> Any:
    return NotImplemented if is_static(data) else calls.call(coding.to_hex, as_text(data))


def _bytes(source: Any, /) -> Any:
    if type_of(source) is bytes:
        return source
    is_numbers = type_of(source) in (tuple, list) or type(source) is iteration.Iterator
    if not is_numbers or is_static(source.get(ITEMS) if type(source) is Mutable else source):
        return pure_call(bytes, [source])
    with exceptions.barred():  # Python would have stopped at the first number out of range
        numbers = calls.call(list, calls.call(map, index, source))
    return _as_bytes(calls.call(coding.from_numbers, numbers))


def _call_python(function: Any, operand: Any, cls: type) -> Symbol:
    attrs = {"function": function, "label": f"a copy of {operand.type.__name__}"}
    result = current().builder.emit(opcodes.External, [operand], cls, attrs=attrs)
    result.sample = b"1" if cls is bytes else "1"
    return result


class Bytes(StagedType, ValueType):
    parts = (int, int)
    in_memory = True
    methods = {
        **{getattr(bytes, name): _method(name) for name in _AS_FOR_TEXT.split()},
        bytes.decode: _decode,
        bytes.hex: _hex,
    }

    def pack(self, value: bytes, memory: Memory) -> Packed:
        return Packed((memory.write(np.frombuffer(value, np.uint8)), len(value)))

    def unpack(self, cls: type, packed: Packed, memory: Memory) -> bytes:
        return memory.read(*packed.parts).astype(np.uint8).tobytes()

    def keep(self, parts: Sequence[Any]) -> Sequence[Any]:
        return memory.keep(*parts), parts[1]

    def box(self, value: Compound) -> Any:
        strings = text.boxed(*value.parts)
        is_copy = strings.op.attrs.get("function") is _DECODE
        return strings.op.inputs[0] if is_copy else _call_python(_ENCODE, strings, bytes)

    def unbox(self, objects: Symbol) -> Compound:
        return Compound(bytes, *text.unboxed(_call_python(_DECODE, objects, str)))

    def binary(self, symbol: str, left: Any, right: Any) -> Any:
        operands, classes = (left, right), {type_of(left), type_of(right)}
        is_known = classes == ({bytes, int} if symbol == "*" else {bytes}) and symbol != "%"
        if is_static(operands) or not is_known:
            return NotImplemented
        given = (as_text(x) if type_of(x) is bytes else x for x in operands)
        return _as_bytes(operators.binary(symbol, *given))

    def truth(self, value: Any) -> Any:
        return self.length(value) != 0

    def length(self, value: Any) -> Any:
        return text.length(as_text(value))

    def cursor(self, value: Any) -> Any:
        string = as_text(value)
        return cursors.Computed(text.length(string), partial(text.code, string))

    def contains(self, container: Any, item: Any) -> Any:
        if type_of(item) not in (bytes, int) or is_static((container, item)):
            return NotImplemented
        if type_of(item) is bytes:
            return operators.compare("in", as_text(item), as_text(container))
        exceptions.throw_where(logic.either(item < 0, item > 255), ValueError)
        size = text.length(string := as_text(container))
        return calls.call(searching.position_of, string, item, 0, size) < size

    def get_item(self, container: Any, key: Any) -> Any:
        if is_static((container, key)):
            return NotImplemented
        string = as_text(container)
        if type_of(key) is slice:
            return _as_bytes(items.get_item(string, key))
        if text.as_index(key) is None:
            return NotImplemented
        return text.code(string, items.position(key, text.length(string)))


TYPES = [Bytes(bytes)]
OVERLOADS: Overloads = {bytes: by_cases(_bytes), str.encode: or_pure(str.encode, _encode)}
