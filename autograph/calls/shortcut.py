"""The usual small call, without the set-up that tiles, threads and replay need."""

from collections.abc import Sequence
from typing import TYPE_CHECKING, Any

import numpy as np
from autograph_runtime.context import get_global_context
from autograph_runtime.execute import sweep
from autograph_runtime.execute.elements import contiguous

from autograph.calls.feeds import NUMBERS, Plain

if TYPE_CHECKING:
    from autograph.calls.call import Call

_FITTING = {code: row for code, row in NUMBERS.items() if np.can_cast(code, row[1])}


def shortcut(call: "Call", columns: Sequence[Any]) -> Any:
    """The result of a warm call on a few numbers in arrays of one shape. None for any other."""
    first, options = columns[0], call.options
    if type(first) is not np.ndarray or not sweep.is_small(first.size):
        return None
    if options.errors != "raise" or options.progress:
        return None
    shape, positions, remaining = first.shape, call.positions, iter(columns)
    key: list[Any] = [False, call.keywords]
    inputs: list[Any] = []
    for at, value in enumerate(call.values):
        if at in positions:
            array = next(remaining)
            if type(array) is not np.ndarray or array.shape != shape:
                return None
            if (row := _FITTING.get(array.dtype.char)) is None:
                return None
            key.append(row[0])
            inputs.append(contiguous(array if len(shape) == 1 else array.ravel(), row[1]))
        else:
            plain = Plain(value)
            key.append(plain.key)
            inputs += plain.uniforms
    traced = call.function._cache.peek(tuple(key), call.values)
    program = traced and get_global_context().compiled(traced.executable, options)
    if not (traced and program):
        return None
    return traced.small.run(program, inputs + traced.guards.inputs(), first.size, shape)
