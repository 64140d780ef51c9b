"""`Stream` is traced like any class. A few of its steps have cheaper forms than Python's own."""

import random
from typing import Any, NoReturn

from autograph_runtime.ir import opcodes
from autograph_runtime.ir.primitives import words
from autograph_runtime.trace.arithmetic import primitive
from autograph_runtime.trace.signals import Unstageable
from autograph_runtime.trace.values import Mutable
from autograph_runtime.trace.wide.arithmetic import shift_left

from autograph.prelude import stream
from autograph.staging import calls
from autograph.staging.protocol import Overloads, StagedType, symbolic_numbers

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


def _shifted(word: Any, count: Any) -> Any:
    return shift_left(word, count) if type(count) is int else NotImplemented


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


def refuse_shared(*args: Any, **kwargs: Any) -> NoReturn:
    raise Unstageable(
        "draws from this generator are made one at a time, in order;"
        " autograph.streams gives each element a generator that is vectorized"
    )


def _require_own(generator: Any, /, *args: Any, **kwargs: Any) -> Any:
    return NotImplemented if type(generator) is Mutable else refuse_shared()


class SharedGenerators(StagedType):
    def attribute(self, generator: Any, name: str) -> Any:
        refuse_shared()


_METHODS = [
    method
    for cls in (random.Random, random.SystemRandom, stream.Stream)
    for name in dir(cls)
    if not name.startswith("_") and callable(method := getattr(cls, name))
]

OVERLOADS: Overloads = {
    **dict.fromkeys(_METHODS, _require_own),
    random.Random: refuse_shared,
    stream.Stream: _construct,
    stream.product: _product,
    stream.shifted: _shifted,
    stream.exponent_of: _exponent,
    stream.scaled: _scaled,
}
