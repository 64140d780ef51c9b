"""A small call like the one before it, which goes straight to that one's program."""

from collections.abc import Callable, Sequence
from functools import partial
from typing import Any

import numpy as np
from autograph_runtime.execute import sweep
from autograph_runtime.execute.columns import Column, Same
from autograph_runtime.execute.columns.numbers import Scalars
from autograph_runtime.execute.context import get_global_context
from autograph_runtime.execute.elements import contiguous
from autograph_runtime.execute.keys import key_of
from autograph_runtime.execute.planner import Plan
from autograph_runtime.execute.small import SmallRunner
from autograph_runtime.ir import Kind

from autograph.calls.traces import Traced
from autograph.status import ControlStatusCtx

Reader = Callable[[Any], Sequence[Any] | None]  # an argument's inputs; None if it is not alike


class WarmCall:
    """Serves calls whose arguments have the classes and keywords of those that it was made for."""

    def __init__(
        self, traced: Traced, plan: Plan, status: ControlStatusCtx, readers: list[Any]
    ) -> None:
        self.traced, self._plan, self._readers = traced, plan, readers
        self._runner = SmallRunner(traced.executable)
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
        shape = None
        for value, reader in zip(values, self._readers):  # noqa: B905
            if reader is None:
                inputs.append(value)
            elif type(reader) is tuple:
                if value.dtype is not reader[0] or value.shape != (shape := shape or value.shape):
                    return None
                inputs.append(contiguous(value if len(shape) == 1 else value.ravel(), reader[1]))
                size = value.size
            elif (found := reader(value)) is not None:
                inputs += found
            else:
                return None
        if not (shape and sweep.is_small(size) and traced.guards.hold()):
            return None
        if traced.specialized and not traced.suits([x for x in inputs if type(x) in (int, float)]):
            return None
        return self._runner.run(self._plan, inputs + traced.guards.inputs(), size, shape)


def readers_for(values: Sequence[Any], columns: Sequence[Column]) -> list[Any] | None:
    """For each argument: None for a float, an array's dtype and its lanes', or a `Reader`."""
    readers: list[Any] = []
    for value, column in zip(values, columns, strict=True):
        if type(value) is np.ndarray and type(column) is Scalars and value.ndim:
            dtype = Kind.of(column.layout.type).dtype
            if not np.can_cast(value.dtype, dtype):
                return None
            readers.append((value.dtype, dtype))
        elif type(column) is not Same:
            return None
        elif column.uniforms:
            readers.append(None if type(value) is float else _number)
        elif column.value is value:
            readers.append(partial(_fixed, key_of(value)))
        else:
            return None
    return readers


def _fixed(key: Any, value: Any) -> Sequence[Any] | None:
    return () if key_of(value) == key else None


def _number(value: Any) -> Sequence[Any] | None:
    return Same(value.item() if isinstance(value, np.generic) else value).uniforms or None
