"""Quick tests that clear a whole tile of a check, so that single lanes are seldom looked at.

A screen is source text that is true if some lane may fail. `{r}` is the result, `{a}` and `{b}` the
operands, and `{ma}` and `{mb}` bound their magnitudes. A check with no screen is its own.
"""

from autograph_runtime.graph import Check
from autograph_runtime.primitives import checks as c

_NONFINITE = "count(isfinite({r})) != {n}"
_BEYOND_INT = "not {ma} < 2.0**63"

SCREENS: dict[Check, str] = {
    c.ADD_OVERFLOW: "({mr} := {ma} + {mb}) >= 2**63",
    c.SUB_OVERFLOW: "({mr} := {ma} + {mb}) >= 2**63",
    c.MUL_OVERFLOW: "({mr} := {ma} * {mb}) >= 2**63",
    c.POW_OVERFLOW: "{ma}.bit_length() * {mb} > 63",
    c.SHIFT_OVERFLOW: "{ma}.bit_length() + {mb} > 63",
    c.DIV_OVERFLOW: "{ma} >= 2**63",
    c.WIDE_OPERANDS: "{ma} > 2**53 or {mb} > 2**53",
    c.WIDE_INT: "{ma} > 2**53",
    c.NAN_TO_INT: _BEYOND_INT,
    c.INF_TO_INT: _BEYOND_INT,
    c.INT_OVERFLOW: _BEYOND_INT,
    c.INFINITE: "count(isfinite({a})) != {n}",
    c.ZERO_BASE: _NONFINITE,
    c.RANGE: _NONFINITE,
    c.NUMPY_WARNS: _NONFINITE,
}
