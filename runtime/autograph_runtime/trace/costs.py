"""Which constant calls are known to be cheap. Any other waits until a lane reaches it.

CPython never makes the calls of a branch that no element takes, and `7**10**8` would not end.
"""

import builtins
import cmath
import datetime
import math
import operator
import os.path
import re
import struct
import unicodedata
from collections.abc import Callable, Iterator, Sequence
from fractions import Fraction
from typing import Any

import numpy as np

from autograph_runtime.trace.hints import Reached
from autograph_runtime.trace.signals import Unstageable, current_source
from autograph_runtime.trace.tracer import current

_CHEAP = 20_000  # items, characters or bits
_NUMERAL = re.compile(r"\d+")

Estimate = Callable[[Sequence[Any]], float]


def require_affordable(function: Any, args: Sequence[Any], on_samples: bool = False) -> None:
    """Bail, with a hint, unless the call is cheap or an element has been seen to get here."""
    estimate = _ESTIMATES.get(id(function), _ufunc if _is_numpys_ufunc(function) else None)
    if not args or (estimate is None and on_samples):
        return
    work = (estimate or _counted)(args)
    if estimate is not None and work <= _CHEAP:
        return
    tracer, name = current(), getattr(function, "__name__", "a function")
    hint = Reached(current_source(), name, int(math.log10(min(max(work, _CHEAP), 1e300))))
    if not tracer.provides_for(hint) and not _all_lanes_get_here():
        raise Unstageable(f"{name} may be costly, and no element has needed it yet", [hint])


def _all_lanes_get_here() -> bool:
    block = current().builder.block
    stops = (op for op in block.walk() if op.type.bails)
    return block.op is None and next(stops, None) is None


def _leaves(args: Any) -> Iterator[Any]:
    for arg in args:
        if type(arg) in (tuple, list) and len(arg) <= _CHEAP:
            yield from _leaves(arg)
        else:
            yield arg


def _linear(args: Sequence[Any]) -> float:
    """Data that exists already is paid for, but a range or a huge int stands for more."""
    return sum(map(_implied, _leaves(args)))


def _implied(value: Any) -> float:
    if type(value) is range:
        return _magnitude((value.stop - value.start) // value.step)
    if type(value) is Fraction:
        return _linear(value.as_integer_ratio())
    return value.bit_length() if type(value) is int and value.bit_length() > 64 else 0


def _counted(args: Sequence[Any]) -> float:
    """Each number may be a count, a size or a step, and so may each numeral in a string."""
    return math.prod(max(_magnitude(leaf), 1.0) for leaf in _leaves(args))


def _magnitude(value: Any) -> float:
    if isinstance(value, int | np.integer):
        return float(min(abs(int(value)), 10**300))
    if isinstance(value, float | np.floating):
        return max(size, 1 / size) if (size := abs(float(value))) > 0 else 1.0
    if isinstance(value, str | bytes):
        numerals = _NUMERAL.findall(value if isinstance(value, str) else value.decode("latin-1"))
        return max(map(float, numerals), default=0.0) + len(value)
    if isinstance(value, np.ndarray):
        return float(value.size)
    return float(len(value)) if type(value) in (tuple, list) else _implied(value)


def _is_text(value: Any) -> bool:
    return isinstance(value, str | bytes)


def _product(args: Sequence[Any]) -> float:
    if any(isinstance(arg, np.ndarray) for arg in args):
        return _ufunc(args)
    sizes = [len(arg) for arg in args if isinstance(arg, str | bytes | tuple | list)]
    counts = [arg for arg in args if isinstance(arg, int | np.integer)]
    return _counted([*sizes, *counts]) if sizes else _linear(args)


def _power(args: Sequence[Any]) -> float:
    if len(args) == 2 and all(isinstance(arg, int | Fraction) for arg in args):
        base = Fraction(args[0])
        bits = max(abs(base.numerator), base.denominator).bit_length() - 1
        return bits * _magnitude(int(args[1]))
    return _ufunc(args)


def _format(args: Sequence[Any]) -> float:
    """A width is a numeral in a string, or an int that a `*` or a nested field takes."""
    texts = [leaf for leaf in _leaves(args) if _is_text(leaf)]
    takes_widths = any(mark in str(text) for text in texts for mark in ("*", ":{", ".{"))
    return max(map(_magnitude, _leaves(args) if takes_widths else texts), default=0) + _linear(args)


def _all_but_first(args: Sequence[Any]) -> float:
    return _linear(args[:1]) + _counted([arg for arg in args[1:] if not isinstance(arg, float)])


def _filled(args: Sequence[Any]) -> float:
    return _counted(args[:1]) * _counted([arg for arg in args[1:] if _is_text(arg)])


def _ufunc(args: Sequence[Any]) -> float:
    """Operands of different shapes may broadcast to their product."""
    shapes = {arg.shape for arg in args if isinstance(arg, np.ndarray) and arg.size > 1}
    return _linear(args) + (math.prod(map(math.prod, shapes)) if len(shapes) > 1 else 0)


def _is_numpys_ufunc(function: Any) -> bool:
    return type(function) is np.ufunc and getattr(np, function.__name__, None) is function


def _named(owner: Any, names: str) -> list[Any]:
    return [getattr(owner, name) for name in names.split() if hasattr(owner, name)]


def _members(*owners: Any) -> list[Any]:
    return [member for owner in owners for member in vars(owner).values() if callable(member)]


_TIMES = _named(datetime, "date time datetime timedelta timezone")
_STATISTICS = "sum prod min max amin amax mean median std var all any argmin argmax cumsum cumprod"
_TEXTS = "index count find rfind rindex startswith endswith split rsplit splitlines partition \
    rpartition strip lstrip rstrip removeprefix removesuffix lower upper title capitalize casefold \
    swapcase isalnum isalpha isascii isdecimal isdigit islower isnumeric isspace istitle isupper \
    join replace encode decode hex"

_BY_ESTIMATE: list[tuple[Estimate, list[Any]]] = [  # a later row overrides an earlier one
    (lambda args: 0, [getattr, len, range, slice, bool, operator.getitem]),
    (_linear, [*_members(math, cmath, frozenset, unicodedata, *_TIMES), *_TIMES]),
    (_linear, _named(builtins, "abs all any ascii bin chr complex divmod float frozenset hash")),
    (_linear, _named(builtins, "hex int max min oct ord repr sorted str sum")),
    (_linear, [*_named(str, _TEXTS), *_named(bytes, _TEXTS), *_named(os.path, "basename dirname")]),
    (_linear, [*_named(tuple, _TEXTS), *_named(list, _TEXTS), *_named(re, "compile escape")]),
    (_linear, [*_named(int, "bit_length bit_count"), *_named(float, "is_integer hex")]),
    (_linear, _named(operator, "neg pos invert index contains")),
    (_linear, [*_named(np, _STATISTICS), *_named(np.ndarray, f"{_STATISTICS} item tolist copy")]),
    (_linear, _named(np, "array asarray sort argsort real imag ndim size shape finfo iinfo")),
    (_linear, [*_named(np, "isscalar zeros_like ones_like"), np.generic.item, np.linalg.norm]),
    (_linear, [cls for cls in np.sctypeDict.values() if not issubclass(cls, np.flexible)]),
    (_ufunc, _named(operator, "add sub truediv floordiv and_ or_ xor rshift eq ne lt le gt ge")),
    (_ufunc, [operator.matmul, *_named(np, "dot where clip interp polyval searchsorted isclose")]),
    (_product, [operator.mul]),
    (_power, [operator.pow, pow]),
    (_format, [format, str.format, Fraction, np.dtype, *_named(struct, "pack unpack calcsize")]),
    (lambda args: _format(args) if _is_text(args[0]) else _ufunc(args), [operator.mod]),
    (_all_but_first, [operator.lshift, round, int.to_bytes, np.round, np.diff]),
    (_all_but_first, _named(str, "zfill center ljust rjust")),
    (_filled, [np.zeros, np.ones, np.full]),
    (lambda args: _counted(args[2:]), [np.linspace]),
    (_counted, [math.factorial, math.comb, math.perm, bytes, np.arange]),
]
_ESTIMATES = {id(function): how for how, functions in _BY_ESTIMATE for function in functions}
