"""Sums, products, bits and order, on ints of any number of words. None of these can fail."""

from collections.abc import Sequence
from functools import reduce
from typing import Any

from autograph_runtime.ir import opcodes as o
from autograph_runtime.ir.definition import Opcode
from autograph_runtime.trace import logic
from autograph_runtime.trace.wide.words import (
    Bounds,
    bounds_of,
    compute,
    from_words,
    is_zero,
    sign_of,
    within,
    words_of,
)

Words = Sequence[Any]


def add(a: Any, b: Any) -> Any:
    x, y = bounds_of(a), bounds_of(b)
    bounds = Bounds(x.low + y.low, x.high + y.high)
    return from_words(
        _ripple(o.WrapAdd, words_of(a, bounds.size), words_of(b, bounds.size)), bounds
    )


def subtract(a: Any, b: Any) -> Any:
    x, y = bounds_of(a), bounds_of(b)
    bounds = Bounds(x.low - y.high, x.high - y.low)
    return from_words(
        _ripple(o.WrapSub, words_of(a, bounds.size), words_of(b, bounds.size)), bounds
    )


def _ripple(opcode: Opcode, xs: Words, ys: Words) -> list[Any]:
    """Add or subtract, with a carry from each word to the next."""

    def wrapped(x: Any, y: Any, result: Any) -> Any:
        if is_zero(y) or (opcode is o.WrapAdd and is_zero(x)):
            return False
        return compute(o.UnsignedLess, *((result, x) if opcode is o.WrapAdd else (x, y)))

    words, carry = list[Any](), 0
    for x, y in zip(xs, ys, strict=False):
        words.append(word := compute(opcode, partial := compute(opcode, x, y), carry))
        if len(words) < len(xs):
            flags = wrapped(x, y, partial), wrapped(partial, carry, word)
            carry = compute(o.ToInt, logic.either(*flags))
    return words


def multiply(a: Any, b: Any) -> Any:
    a, b = (b, a) if type(a) is int else (a, b)
    if is_power_of_two(b):
        return shift_left(a, b.bit_length() - 1)
    bounds = Bounds.around(x * y for x in bounds_of(a) for y in bounds_of(b))
    xs, ys, size = words_of(a), words_of(b), bounds.size
    total: list[Any] = [0] * size

    def accumulate(sum_: Opcode, at: int, product: Opcode, factor: Any, words: Words) -> None:
        row = [compute(product, factor, word) for word in words[: max(size - at, 0)]]
        total[at:] = _ripple(sum_, total[at:], row + [0] * size)

    for at, x in enumerate(xs):
        accumulate(o.WrapAdd, at, o.WrapMul, x, ys)
        accumulate(o.WrapAdd, at + 1, o.HighProduct, x, ys)
    # That took both as unsigned, which makes a negative one too large by a power of two.
    accumulate(o.WrapSub, len(ys), o.And, sign_of(b), xs)
    accumulate(o.WrapSub, len(xs), o.And, sign_of(a), words_of(b, size))
    return from_words(total, bounds)


def is_power_of_two(number: Any) -> bool:
    return type(number) is int and number > 0 and number.bit_count() == 1


def negated_where(sign: Any, a: Any) -> Any:
    """`-a` where `sign` is -1, and `a` where it is 0."""
    sign = within(sign, -1, 0)
    return subtract(bitwise(o.Xor, a, sign), sign)


def absolute(a: Any) -> Any:
    return within(negated_where(sign_of(a), a), 0, max(map(abs, bounds_of(a))))


def without_sign(a: Any) -> Any:
    """`~a` where it is negative, and `a` elsewhere."""
    low, high = bounds_of(a)
    return within(bitwise(o.Xor, a, within(sign_of(a), -1, 0)), 0, max(high, ~low))


def bitwise(opcode: Opcode, a: Any, b: Any) -> Any:
    if opcode is not o.And and is_zero(b):
        return a
    x, y = bounds_of(a), bounds_of(b)
    masks = [side.high for side in (x, y) if side.low >= 0]
    bounds = Bounds.of_bits(max(x.bits, y.bits), has_sign=len(masks) < 2)
    if opcode is o.And and masks:
        bounds = Bounds(0, min(masks))
    pairs = zip(words_of(a, bounds.size), words_of(b, bounds.size), strict=True)
    return from_words([compute(opcode, *pair) for pair in pairs], bounds)


def shift_left(a: Any, count: Any) -> Any:
    """The bounds of `count` are small and not negative."""
    bounds = Bounds.around(x << n for x in bounds_of(a) for n in bounds_of(count))
    words = _shifted(words_of(a, bounds.size), count, 0, o.WrapShift, o.UnsignedShift)
    return from_words(words, bounds)


def shift_right(a: Any, count: Any) -> Any:
    """The bounds of `count` are not negative."""
    words, counts = words_of(a), bounds_of(count)
    if counts.high > (most := 64 * len(words)):
        count = within(compute(o.Min, count, most), min(counts.low, most), most)
    bounds = Bounds.around(x >> n for x in bounds_of(a) for n in bounds_of(count))
    words = _shifted(words[::-1], count, sign_of(a), o.UnsignedShift, o.WrapShift)
    return from_words(words[::-1], bounds)


def _shifted(words: list[Any], count: Any, fill: Any, forth: Opcode, back: Opcode) -> list[Any]:
    """Move bits towards the last of `words`: by whole words, and then within them."""
    for bit in range(6, bounds_of(count).high.bit_length()):
        is_set = compute(o.NotEqual, compute(o.And, count, 1 << bit), 0)
        moved = [fill] * (1 << bit - 6) + words
        words = [logic.select(is_set, *pair) for pair in zip(moved, words, strict=False)]
    if type(count) is int and not (count := count % 64):
        return words

    def spilled(word: Any) -> Any:
        if type(count) is int:
            return compute(back, word, 64 - count)
        return compute(back, compute(back, word, 1), compute(o.Invert, count))  # 64 would be 0

    pairs = zip(words, [fill, *words], strict=False)
    return [compute(o.Or, compute(forth, word, count), spilled(before)) for word, before in pairs]


def _paired(a: Any, b: Any) -> tuple[list[tuple[Any, Any]], Bounds]:
    bounds = Bounds.around((*bounds_of(a), *bounds_of(b)))
    return [*zip(words_of(a, bounds.size), words_of(b, bounds.size), strict=True)], bounds


def equal(a: Any, b: Any) -> Any:
    x, y = bounds_of(a), bounds_of(b)
    if x.high < y.low or y.high < x.low:
        return False
    return logic.both(*(compute(o.Equal, *pair) for pair in _paired(a, b)[0]))


def less(a: Any, b: Any) -> Any:
    x, y = bounds_of(a), bounds_of(b)
    if x.high < y.low or y.high <= x.low:
        return x.high < y.low
    if is_zero(b):
        return compute(o.Less, words_of(a)[-1], 0)
    (pairs, bounds), flag = _paired(a, b), False
    for at, pair in enumerate(pairs, 1):
        order = o.Less if at == len(pairs) and bounds.low < 0 else o.UnsignedLess
        ties = flag is not False and logic.both(compute(o.Equal, *pair), flag)
        flag = logic.either(compute(order, *pair), ties)
    return flag


def select(flag: Any, a: Any, b: Any) -> Any:
    if type(flag) is bool:
        return a if flag else b
    pairs, bounds = _paired(a, b)
    return from_words([logic.select(flag, *pair) for pair in pairs], bounds)


def bit_length(a: Any) -> Any:
    """Of an int that is not negative."""
    first, *others = words_of(a)
    length = compute(o.BitLength, first)
    for at, word in enumerate(others, 1):
        longer = compute(o.WrapAdd, compute(o.BitLength, word), 64 * at)
        length = logic.select(compute(o.NotEqual, word, 0), longer, length)
    return within(length, 0, bounds_of(a).bits)


def bit_count(a: Any) -> Any:
    """Of an int that is not negative."""
    return reduce(add, (compute(o.BitCount, word) for word in words_of(a)))
