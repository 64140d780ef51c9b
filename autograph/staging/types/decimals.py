"""Decimals. Python works out each operation, under the caller's context, which is guarded."""

from decimal import Decimal

_METHODS = """adjusted compare copy_abs copy_negate copy_sign exp fma is_finite is_infinite is_nan
is_signed is_zero ln log10 max min normalize quantize remainder_near same_quantum scaleb sqrt
to_eng_string to_integral to_integral_exact to_integral_value from_float __format__"""

PURE = [Decimal, *(vars(Decimal)[name] for name in _METHODS.split())]
