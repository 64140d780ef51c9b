"""A brief call like the one before it, which goes straight to that one's program."""

from collections.abc import Sequence
from functools import partial
from typing import Any, NamedTuple

import numpy as np
from autograph_runtime.engines import Program
from autograph_runtime.execute import sweep
from autograph_runtime.execute.columns import Same
from autograph_runtime.execute.columns.numbers import Scalars
from autograph_runtime.execute.context import get_global_context
from autograph_runtime.execute.elements import contiguous
from autograph_runtime.execute.options import Options
from autograph_runtime.execute.planner import Plan
from autograph_runtime.execute.small import SmallRunner
from autograph_runtime.execute.tile import POLL_INTERVAL
from autograph_runtime.ir import Kind

from autograph.calls.arguments import Arguments
from autograph.calls.evaluation import threads_for
from autograph.calls.parameters import Fit, Opened, fitter
from autograph.calls.traced import Traced
from autograph.status import ControlStatusCtx

_BRIEF = POLL_INTERVAL / 2  # seconds. A bet on a longer call might be lost to its first poll


class Warmth(NamedTuple):
    """How a call has run with no element left over."""

    traced: Traced
    plan: Plan
    options: Options
    seconds_each: float


class WarmCall:
    """Serves calls whose arguments have the classes and keywords of those that it was made for."""

    def __init__(
        self,
        warmth: Warmth,
        status: ControlStatusCtx,
        readers: list[Any],
        least: int,
        uniforms: list[int],
    ) -> None:
        self.traced, self._plan, self._own_options, seconds_each = warmth
        self._readers = readers
        always = sweep.LARGEST_TILE if self._plan.is_formula else sweep.SMALL
        self._most = max(always, int(_BRIEF / seconds_each))
        self._least = least  # elements, below which the loop may be quicker
        self._uniforms = uniforms  # their positions among the inputs
        self._runner = SmallRunner(self.traced.executable)
        self._status, self._context = status, get_global_context()
        self._options = status.options, self._context.options

    def __call__(self, values: Sequence[Any], status: ControlStatusCtx) -> Any:
        """The result, or None if the call has to take the long way."""
        context, traced = get_global_context(), self.traced
        if status is not self._status or context is not self._context:
            return None
        if (status.options, context.options) != self._options:
            return None
        inputs: list[Any] = []
        shape: Any = None
        for value, reader in zip(values, self._readers):  # noqa: B905
            if reader is None:
                inputs.append(value)
            elif type(reader) is tuple:
                if value.dtype is not reader[0] or value.shape != (shape := shape or value.shape):
                    return None
                if (size := value.size) > sweep.SMALL and not self._may_take(value, reader[1]):
                    return None
                inputs.append(contiguous(value if len(shape) == 1 else value.ravel(), reader[1]))
            elif not reader(value, inputs):
                return None
        if not (shape and size and size >= self._least):
            return None
        program: Program | None = self._plan.program
        if not sweep.is_small(size, self._plan.program):
            program = self._runner.program_for(self._plan, size, threads_for(self._own_options))
        if program is None or not traced.guards.hold():
            return None
        if traced.specialized and not traced.suits([inputs[at] for at in self._uniforms]):
            return None
        return self._runner.run(program, inputs + traced.guards.inputs(), size, shape)

    def _may_take(self, array: np.ndarray, dtype: np.dtype[Any]) -> bool:
        """Whether the call is brief, and would copy no more of this array than a tile does."""
        is_ready = array.dtype == dtype and array.flags.c_contiguous and array.flags.aligned
        return array.size <= self._most and (is_ready or array.size <= sweep.LARGEST_TILE)


class WarmOut:
    """A warm call that has `out` at this position among its values."""

    def __init__(self, call: WarmCall, at: int) -> None:
        self.traced, self._call, self._at = call.traced, call, at

    def __call__(self, values: Sequence[Any], status: ControlStatusCtx) -> Any:
        out = (values := [*values]).pop(self._at)
        result = self._call(values, status) if out.size <= sweep.SMALL else None  # it is copied
        if type(result) is not np.ndarray or (result.shape, result.dtype) != (out.shape, out.dtype):
            return None  # a cast has to be checked
        if not out.flags.writeable:
            return None
        out[...] = result
        return out


def warm_call(
    given: Sequence[Any], arguments: Arguments, warmth: Warmth, status: ControlStatusCtx
) -> WarmCall | None:
    """For a call that has run on `given`, if those are plain arrays of numbers and plain values."""
    readers: list[Any] = []  # None for a float, an array's dtype and its lanes', or a `Fit`
    is_uniform: list[bool] = []
    for value, column in zip(given, arguments.columns, strict=True):
        if type(value) is np.ndarray and type(column) is Scalars and value.ndim:
            if not np.can_cast(value.dtype, dtype := Kind.of(column.layout.type).dtype):
                return None
            readers.append((value.dtype, dtype))
            is_uniform.append(False)
            continue
        if not isinstance(column, Same):
            return None
        if column.value is not value:  # a NumPy scalar, which is passed as its item
            if not column.uniforms:
                return None
            readers.append(partial(_fit_item, fitter(column.layout)))
        elif isinstance(column, Opened):
            readers.append(column.opening.fit)
        else:
            readers.append(None if type(value) is float else fitter(column.layout))
        is_uniform += [True] * len(column.uniforms)
    starts_slowly = warmth.plan.engine == "numpy" or warmth.traced.guards.are_costly
    least = arguments.size // 4 if starts_slowly else 0
    return WarmCall(warmth, status, readers, least, [at for at, it in enumerate(is_uniform) if it])


def _fit_item(fit: Fit, value: np.generic, numbers: list[Any]) -> bool:
    return fit(value.item(), numbers)
