"""NumPy's functions that look a number up in a table: `interp`, `searchsorted` and their kin."""

import math
from collections.abc import Callable
from functools import cache, partial
from typing import Any

import numpy as np
from autograph_runtime.ir import Kind
from autograph_runtime.ir.kinds import NUMBER_KINDS
from autograph_runtime.trace import logic, tables
from autograph_runtime.trace.arithmetic import convert, kind_of
from autograph_runtime.trace.branches import bail_where
from autograph_runtime.trace.plain import real
from autograph_runtime.trace.values import Symbol, is_number, scalar_of, type_of

from autograph.staging import arrays, calls, lookup
from autograph.staging.libraries.numpy.overloading import overloads
from autograph.staging.libraries.numpy.scalars import boxed, plain
from autograph.staging.protocol import Overloads, by_cases


def _vector(value: Any) -> np.ndarray | None:
    """A static sequence of numbers as an array."""
    if type_of(value) not in (np.ndarray, list, tuple) or not arrays.is_static(value):
        return None
    if type(value) is not np.ndarray and arrays.grid_of(value) is None:
        return None
    array = np.asarray(real(value))
    return array if array.ndim == 1 and array.size and array.dtype.type in NUMBER_KINDS else None


def _sorted(value: Any) -> np.ndarray | None:
    """`_vector`, if it is in order. In any other, NumPy's search depends on the one before."""
    array = _vector(value)
    return (
        array
        if array is not None and (array[1:] >= array[:-1]).all() and array[0] == array[0]
        else None
    )


def _for_each(form: Callable[[Any], Any], x: Any) -> Any:
    """`form` on a number that varies, or on each item of a small array."""
    if type(x := scalar_of(x)) is Symbol and is_number(x):
        return form(x)
    return NotImplemented if arrays.is_static(x) else arrays.elementwise(form, x)


def _search(table: np.ndarray, side: str, key: Any) -> Any:
    kind = arrays.widest(key, table[0], 0)
    key = plain(convert(key, kind))
    position = tables.search(table.astype(kind.dtype).tolist(), key, kind, side)
    return boxed(logic.select(key != key, len(table), position) if kind is Kind.FLOAT else position)


def _searchsorted(a: Any, v: Any, side: Any = "left") -> Any:
    if (table := _sorted(a)) is None or type(side) is not str or side not in ("left", "right"):
        return NotImplemented
    return _for_each(partial(_search, table, side), v)


def _digitize(x: Any, bins: Any, right: Any = False) -> Any:
    if type(right) is not bool:
        return NotImplemented
    return _searchsorted(bins, x, "left" if right else "right")


def _interp(x: Any, xp: Any, fp: Any, left: Any = None, right: Any = None) -> Any:
    knots = _sorted(xp)
    values = _vector(fp) if arrays.is_static(fp) else arrays.grid_of(fp)
    if knots is None or values is None or values.shape != knots.shape or len(knots) < 2:
        return NotImplemented
    ends = [values[i] if end is None else end for i, end in ((0, left), (-1, right))]
    if not all(map(is_number, ends)) or not np.isfinite(knots).all() or not _is_unfused():
        return NotImplemented
    places: list[float] = knots.astype(float).tolist()
    heights = [plain(convert(y, Kind.FLOAT)) for y in values]
    below, above = (plain(convert(end, Kind.FLOAT)) for end in ends)
    pieces = [
        (x0, y0, (y1 - y0) / (x1 - x0) if x1 > x0 else 0.0)
        for x0, x1, y0, y1 in zip(places, places[1:], heights, heights[1:], strict=False)
    ]
    pieces.append((places[-1], heights[-1], 0.0))
    is_tame = arrays.is_static(fp) and np.isfinite(pieces).all()

    def at(x: Any) -> Any:
        x = plain(convert(x, Kind.FLOAT))
        x0, y0, slope = tables.pick(pieces, _piece(places[1:], x))
        y = logic.select(x <= x0, y0, slope * (x - x0) + y0)
        y = logic.select(x < places[0], below, logic.select(x > places[-1], above, y))
        if not is_tame:  # NumPy then tries again, from the other end of the piece
            bail_where(logic.both(y != y, x == x), "np.interp meets a value that is not finite")
        return boxed(y)

    if is_number(x) and not arrays.is_static(fp, *ends):
        return at(x)
    return _for_each(at, x)


def _piece(places: list[float], x: Any) -> Any:
    if type(x) is not Symbol:
        return int(np.searchsorted(places, x, "right"))
    return tables.search(places, x, Kind.FLOAT, "right")


@cache
def _is_unfused() -> bool:
    """Whether this build's `np.interp` rounds its product before it adds."""
    points = [math.sqrt(i / 64) for i in range(64)]
    return np.interp(points, [0, 1], [0.1, 0.8]).tolist() == [(0.8 - 0.1) * x + 0.1 for x in points]


def _polyval(p: Any, x: Any) -> Any:
    factors, points = arrays.grid_of(p), arrays.grid_of(x)
    if factors is None or points is None or factors.ndim != 1 or arrays.is_static(p, x):
        return NotImplemented

    def at(x: Any) -> Any:
        total = boxed(kind_of(x).zero)
        for factor in factors:
            total = calls.call(np.add, calls.call(np.multiply, total, x), factor)
        return total

    return arrays.elementwise(at, x)


def _poly1d(polynomial: Any, x: Any, /) -> Any:
    if type(polynomial) is not np.poly1d:
        return NotImplemented
    return calls.call(np.polyval, lookup.read_entry(vars(polynomial), "coeffs"), x)


OVERLOADS: Overloads = {vars(np.poly1d)["__call__"]: by_cases(_poly1d)} | overloads(
    {
        np.interp: _interp,
        np.searchsorted: _searchsorted,
        np.digitize: _digitize,
        np.polyval: _polyval,
    }
)
