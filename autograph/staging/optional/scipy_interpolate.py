"""SciPy's interpolators, which are called once for many lanes."""

from functools import partial
from typing import Any

import numpy as np
from autograph_runtime.ir import Kind
from autograph_runtime.trace.arithmetic import convert
from autograph_runtime.trace.plain import real
from autograph_runtime.trace.values import is_number, scalar_of, type_of
from scipy import interpolate

from autograph.staging import arrays, containers
from autograph.staging.libraries import elementwise, models
from autograph.staging.libraries.numpy import batches
from autograph.staging.protocol import Overloads, by_cases, symbolic_numbers

_SPLINES = models.named(interpolate, "splines")
_KNOWN = _SPLINES + models.named(interpolate, "other interpolators")
_SURFACES = models.named(interpolate, "surfaces")


def _call(curve: Any, x: Any, *args: Any, **kwargs: Any) -> Any:
    if type(curve) not in _KNOWN or not arrays.is_static(*args, *kwargs.values()):
        return NotImplemented
    models.watch(curve)
    example = batches.strictly(partial(curve, _inner_point(curve), *args, **kwargs))
    slope = partial(_spline_slope if type(curve) in _SPLINES else _other_slope, curve)
    call = partial(elementwise.call, type(curve).__name__, curve)

    def at(point: Any) -> Any:
        return call((point, *args), kwargs, derivative=(slope,), continuous=True, example=example)

    if example.ndim > 1 or (example.ndim and getattr(curve, "axis", 0)):
        return NotImplemented  # the lanes would not be along the first axis
    if is_number(scalar_of(x)):
        return at(x)
    if example.ndim or type_of(x) not in (np.ndarray, list, tuple):
        return NotImplemented
    return arrays.elementwise(lambda point: scalar_of(at(point)), x)


def _inner_point(curve: Any) -> Any:
    """One at which it does not raise."""
    if isinstance(curve, interpolate.UnivariateSpline):
        return curve.get_knots()[0]
    return curve.x[0] if type(curve).__name__ == "interp1d" else 0.0


def _spline_slope(spline: Any, x: Any, nu: int = 0, *args: Any, **kwargs: Any) -> Any:
    slope = spline(x, nu + 1, *args, **kwargs)
    if not isinstance(spline, interpolate.UnivariateSpline):
        return slope
    mode = args[0] if args else kwargs.get("ext")
    if (spline.ext if mode is None else mode) not in (3, "const"):
        return slope
    ends = spline.get_knots()
    return np.where((x < ends[0]) | (x > ends[-1]), 0.0, slope)


def _other_slope(curve: Any, x: Any) -> Any:
    if isinstance(curve, interpolate.KroghInterpolator):
        return curve.derivative(x)
    if hasattr(curve, "_spline"):
        slope = curve._spline(x, 1)
    else:
        rises = np.diff(curve._y, axis=0) / np.diff(curve.x)[:, np.newaxis]
        piece = np.searchsorted(curve.x, x, "right").clip(1, len(rises)) - 1
        slope = rises[piece] * (curve._kind == "linear")
    slope[((x < curve.x[0]) | (x > curve.x[-1])) & (not curve._extrapolate)] = 0.0
    return slope.reshape(len(x), *curve._y_extra_shape)


def _splev(x: Any, tck: Any, der: Any = 0, ext: Any = 0) -> Any:
    if not is_number(scalar_of(x)) or not containers.is_sequence(tck):
        return NotImplemented
    if not arrays.is_static(tck := containers.spread(tck), der, ext) or np.ndim(real(tck[1])) != 1:
        return NotImplemented
    call = partial(elementwise.call, "splev", interpolate.splev, (x, tck, der, ext))
    return call(derivative=(_splev_slope,), continuous=True, example=np.array(0.0))


def _splev_slope(x: Any, tck: Any, der: int, ext: int) -> Any:
    return interpolate.splev(x, tck, der + 1, 1 if ext == 3 else ext)


def _bisplev(x: Any, y: Any, tck: Any, dx: Any = 0, dy: Any = 0) -> Any:
    if not symbolic_numbers(scalar_of(x), scalar_of(y)) or not containers.is_sequence(tck):
        return NotImplemented
    if not arrays.is_static(tck := containers.spread(tck), dx, dy) or (dx, dy) != (0, 0):
        return NotImplemented
    example = batches.strictly(interpolate.bisplev, 0.0, 0.0, real(tck))
    return elementwise.call("bisplev", _at_pairs, (x, y, tck), example=example, continuous=True)


def _at_pairs(x: Any, y: Any, tck: Any) -> Any:
    """`bisplev` itself would make a grid of two arrays."""
    surface = object.__new__(interpolate.BivariateSpline)
    surface.tck, surface.degrees = [*map(np.asarray, tck[:3])], tck[3:]
    return surface.ev(x, y)


def _surface(surface: Any, x: Any, y: Any, dx: Any = 0, dy: Any = 0, grid: Any = True) -> Any:
    if type(surface) not in _SURFACES or not symbolic_numbers(x := scalar_of(x), y := scalar_of(y)):
        return NotImplemented
    if not arrays.is_static(dx, dy, grid) or (dx, dy) != (0, 0):
        return NotImplemented
    models.watch(surface)
    at_pairs, point = partial(surface, grid=False), [convert(v, Kind.FLOAT) for v in (x, y)]
    slopes = tuple(partial(_surface_slope, surface, axis) for axis in (0, 1))
    found = batches.on_lanes(
        type(surface).__name__, at_pairs, point, [np.float64], derivative=slopes, continuous=True
    )
    return arrays.new(arrays.grid(found, (1, 1) if grid else ()))


def _surface_slope(surface: Any, axis: int, *point: Any) -> Any:
    """Beyond its knots a surface keeps the height that it has at the edge."""
    slope = surface(*point, dx=1 - axis, dy=axis, grid=False)
    knots = surface.tck[axis]
    return np.where((point[axis] < knots[0]) | (point[axis] > knots[-1]), 0.0, slope)


def _on_grid(table: Any, point: Any, /, *args: Any, **kwargs: Any) -> Any:
    if type(table) is not interpolate.RegularGridInterpolator or args or kwargs:
        return NotImplemented
    models.watch(table)
    if arrays.is_static(point) or (found := arrays.grid_of(point)) is None:
        return NotImplemented
    if table.method not in ("linear", "nearest") or found.shape != (len(table.grid),):
        return NotImplemented
    corner = [axis[0] for axis in table.grid]
    example = batches.strictly(table, tuple(corner) if type_of(point) is tuple else corner)
    if example.dtype != np.float64 or example.size != 1:
        return NotImplemented

    def at_points(*columns: np.ndarray) -> Any:
        return table(np.column_stack(columns)).ravel()

    operands, is_smooth = [convert(x, Kind.FLOAT) for x in found], table.method == "linear"
    slopes = tuple(partial(_grid_slope, table, axis) for axis in range(len(operands)))
    value = batches.on_lanes(
        "interpolation", at_points, operands, [np.float64], derivative=slopes, continuous=is_smooth
    )
    return arrays.new(arrays.grid(value, example.shape))


def _grid_slope(table: Any, axis: int, *point: Any) -> Any:
    """The rise across the point's cell, over its width."""
    points, knots = np.column_stack(np.broadcast_arrays(*point)).astype(float), table.grid[axis]
    x = points[:, axis].copy()
    if table.method == "nearest" or len(knots) == 1:
        return np.zeros_like(x)
    cell = np.searchsorted(knots, x, "right").clip(1, len(knots) - 1)
    heights = []
    for side in knots[cell - 1], knots[cell]:
        points[:, axis] = side
        heights.append(table(points).ravel())
    is_filled = ((x < knots[0]) | (x > knots[-1])) & (table.fill_value is not None)
    return np.where(is_filled, 0.0, (heights[1] - heights[0]) / (knots[cell] - knots[cell - 1]))


OVERLOADS: Overloads = {
    interpolate.BivariateSpline.__call__: by_cases(_surface),
    interpolate.RegularGridInterpolator.__call__: by_cases(_on_grid),
    **{cls.__call__: by_cases(_call) for cls in _KNOWN},
    interpolate.splev: by_cases(_splev),
    interpolate.bisplev: by_cases(_bisplev),
}
