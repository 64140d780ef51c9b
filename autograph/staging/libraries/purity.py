"""The functions that are known to have no effect, and to read nothing but their arguments.

Every entry is named, so that a new release of Python or NumPy adds none by itself.
"""

import _statistics
import binascii
import builtins
import cmath
import datetime
import math
import operator
import re
import statistics
import struct
import unicodedata
from fractions import Fraction
from typing import Any

import numpy as np


def _named(owners: Any, names: str) -> list[Any]:
    """What each owner has of these names. A class's own methods are taken unbound."""
    found = (
        vars(owner).get(name)
        for owner in (owners if type(owners) is tuple else (owners,))
        for name in names.split()
    )
    return [f.__func__ if type(f) is staticmethod else f for f in found if callable(f)]


_NUMBERS, _TEXTS = (int, float, complex), (str, bytes)
_TIMES = (datetime.date, datetime.time, datetime.datetime, datetime.timedelta)
_ELEMENTARY = """acos acosh asin asinh atan atanh cos cosh exp isclose isfinite isinf isnan log
    log10 sin sinh sqrt tan tanh"""
_OPERATORS = """__eq__ __ne__ __lt__ __le__ __gt__ __ge__ __hash__ __repr__ __str__ __bool__ __neg__
    __pos__ __abs__ __invert__ __add__ __radd__ __sub__ __rsub__ __truediv__ __rtruediv__
    __floordiv__ __rfloordiv__ __divmod__ __rdivmod__ __and__ __rand__ __or__ __ror__ __xor__
    __rxor__ __rshift__ __rrshift__ __len__ __getitem__ __contains__"""

_PYTHON = [
    *_named((math, cmath), _ELEMENTARY),
    *_named(
        math,
        """atan2 cbrt ceil copysign degrees dist erf erfc exp2 expm1 fabs floor fma fmax fmin fmod
        frexp fsum gamma gcd hypot isnormal isqrt issubnormal lcm ldexp lgamma log1p log2 modf
        nextafter pow radians remainder signbit trunc ulp""",
    ),
    *_named(cmath, "phase polar rect"),
    *_named(builtins, "abs ascii bin bool chr complex divmod float hash hex int len oct ord"),
    *_named(builtins, "range repr slice str"),
    *_named(operator, "index"),
    *_named(_statistics, "_normal_dist_inv_cdf"),
    *_named((*_NUMBERS, *_TEXTS, *_TIMES, frozenset), _OPERATORS),
    *_named(
        _NUMBERS,
        """__mul__ __rmul__ __mod__ __rmod__ __int__ __float__ __complex__ __index__ __trunc__
        __floor__ __ceil__ as_integer_ratio bit_count bit_length conjugate from_bytes fromhex hex
        is_integer""",
    ),
    *_named(
        _TEXTS,
        """capitalize casefold count decode encode endswith find fromhex hex index isalnum isalpha
        isascii isdecimal isdigit isidentifier islower isnumeric isprintable isspace istitle
        isupper join lower lstrip maketrans partition removeprefix removesuffix replace rfind
        rindex rpartition rsplit rstrip split splitlines startswith strip swapcase title translate
        upper""",
    ),
    *_named((tuple, list, range), "count index"),
    *_named(frozenset, "copy difference intersection isdisjoint issubset issuperset union"),
    *_named(frozenset, "symmetric_difference"),
    *_TIMES,
    datetime.timezone,
    *_named(
        _TIMES,
        """__mul__ __rmul__ __mod__ __rmod__ combine ctime date dst fromisocalendar fromisoformat
        fromordinal isocalendar isoformat isoweekday replace strptime time timetuple timetz
        toordinal total_seconds tzname utcoffset utctimetuple weekday""",
    ),
    *_named(Fraction, "limit_denominator as_integer_ratio"),
    *_named(re, "compile escape"),
    *_named(re.Match, "__getitem__ end expand group groupdict groups span start"),
    *_named(struct, "unpack calcsize"),
    *_named(
        unicodedata,
        """bidirectional category combining decimal decomposition digit east_asian_width
        is_normalized lookup mirrored name normalize numeric""",
    ),
    *_named(binascii, "a2b_base64 a2b_hex b2a_base64 b2a_hex crc32 crc_hqx hexlify unhexlify"),
    *_named(math, "comb factorial perm prod sumprod"),
    *_named(builtins, "all any bytes format frozenset max min pow round sorted sum"),
    *_named(_NUMBERS, "__format__ __lshift__ __rlshift__ __pow__ __rpow__ __round__ to_bytes"),
    *_named(_TEXTS, "__format__ __mod__ __mul__ __rmul__ format format_map"),
    *_named(_TEXTS, "center expandtabs ljust rjust zfill"),
    Fraction,
    # They work in fractions, so tracing them would be long and end in replay.
    *_named(statistics, "mean pstdev pvariance stdev variance"),
    *_named((re, re.Pattern), "findall fullmatch match search split sub subn"),
    struct.pack,
]
_NUMPY = [
    *_named(
        (np, np.ndarray),
        """all any argmax argmin argsort astype clip copy cumprod cumsum dot item max mean min prod
        round searchsorted std sum tolist trace transpose var""",
    ),
    *_named(
        np,
        """allclose amax amin angle around array asanyarray asarray atleast_1d concatenate
        count_nonzero cross digitize dtype finfo i0 iinfo imag inner interp isclose iscomplex
        isreal isscalar median nan_to_num ndim ones_like polyval real shape sinc size sort
        trapezoid where zeros_like""",
    ),
    *_named(np, "outer arange diff eye full identity linspace ones zeros"),
    *_named(np.ndarray, "flatten ravel reshape"),
    *_named(np.linalg, "det inv norm solve"),
    *_named(np.generic, "all any astype conjugate item max min round sum"),
    *{cls for cls in np.sctypeDict.values() if issubclass(cls, np.number | np.bool_)},
    np.datetime64,
    np.str_,
]
# Their loops on float64, int64 and bool give for each item what a call on that item gives.
UFUNCS = _named(
    np,
    """absolute add arccos arccosh arcsin arcsinh arctan arctan2 arctanh bitwise_and bitwise_count
    bitwise_or bitwise_xor cbrt ceil conjugate copysign cos cosh deg2rad degrees divide divmod equal
    exp exp2 expm1 fabs float_power floor floor_divide fmod frexp gcd greater greater_equal
    heaviside hypot invert isfinite isinf isnan isnat lcm ldexp left_shift less less_equal log log10
    log1p log2 logaddexp logaddexp2 logical_and logical_not logical_or logical_xor modf multiply
    negative nextafter not_equal positive rad2deg radians reciprocal remainder right_shift rint sign
    signbit sin sinh spacing sqrt square subtract tan tanh trunc""",
)
# These choose between zeros, or take a shortcut, by the layout of their arguments.
UNEVEN_UFUNCS = _named(np, "fmax fmin matmul matvec maximum minimum power vecdot vecmat")

PURE = [*_PYTHON, *_NUMPY]
