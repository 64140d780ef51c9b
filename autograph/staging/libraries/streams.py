"""`Stream` is traced like any class. A few of its steps have cheaper forms than Python's own."""

from typing import Any

from autograph_runtime.ir import opcodes
from autograph_runtime.ir.primitives import words
from autograph_runtime.trace.arithmetic import primitive
from autograph_runtime.trace.values import Mutable

from autograph.prelude import stream
from autograph.staging import calls
from autograph.staging.protocol import Overloads, symbolic_numbers

_FRACTION_BITS, _BIAS = 52, 1022


def new_stream(low: Any, high: Any, index: Any) -> Mutable:
    made = Mutable(stream.Stream, {"_key": (low, high), "_index": index})
    calls.call(stream.Stream.rewind, made)
    return made


def _construct(*args: Any, **kwargs: Any) -> Mutable:
    calls.call(stream.Stream.__init__, made := Mutable(stream.Stream, {}), *args, **kwargs)
    return made


def _product(a: Any, b: Any) -> Any:
    if symbolic_numbers(a, b):
        return primitive(opcodes.WrapMul, a, b)
    return words.signed(a * b)


def _exponent(x: Any) -> Any:
    if not symbolic_numbers(x):
        return NotImplemented
    biased = primitive(opcodes.FloatBits, x) >> _FRACTION_BITS
    return biased - _BIAS


def _scaled(x: Any, exponent: Any) -> Any:
    if not symbolic_numbers(x, exponent):
        return NotImplemented
    step = primitive(opcodes.WrapShift, exponent, _FRACTION_BITS)
    bits = primitive(opcodes.WrapAdd, primitive(opcodes.FloatBits, x), step)
    return primitive(opcodes.BitsFloat, bits)


OVERLOADS: Overloads = {
    stream.Stream: _construct,
    stream.product: _product,
    stream.exponent_of: _exponent,
    stream.scaled: _scaled,
}
