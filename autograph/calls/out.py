"""`out=`: the caller's arrays, into which results are written block by block."""

import gc
from collections import deque
from collections.abc import Iterator
from types import FunctionType, ModuleType
from typing import Any

import numpy as np
from autograph_runtime.execute.columns import Table
from autograph_runtime.execute.forms import leaves
from autograph_runtime.trace.signals import is_our_definition

from autograph.calls.arguments import Arguments
from autograph.calls.sources import global_names
from autograph.conventions import Conventions, cast

BLOCK = 1 << 21  # elements whose results are held at a time
_MOST_OBJECTS, _MOST_ITEMS = 1 << 12, 1 << 10  # that are searched for an array that overlaps


class Out:
    """`conventions` are the function's, with these arrays' dtypes unless it has `otypes`."""

    def __init__(self, given: Any, conventions: Conventions) -> None:
        self.given = given
        self._arrays = given if isinstance(given, tuple) else (given,)
        if not self._arrays or not all(isinstance(array, np.ndarray) for array in self._arrays):
            raise TypeError(f"out must be an ndarray or a tuple of them, not {given!r:.80}")
        if not all(array.flags.writeable for array in self._arrays):
            raise ValueError("out is read-only")
        declared = conventions.otypes or conventions.outputs
        if declared and len(declared) != len(self._arrays):
            raise ValueError(f"out has {len(self._arrays)} arrays for {len(declared)} results")
        otypes = conventions.otypes or [array.dtype for array in self._arrays]
        self.conventions = Conventions(otypes, signature=conventions.signature)
        self._own_types = not conventions.otypes

    def blocks(self, arguments: Arguments, function: Any) -> list[slice]:
        """The runs of elements that can be written before the next ones are read."""
        shape, size = arguments.shape, arguments.size
        cores = self.conventions.outputs or [()] * len(self._arrays)
        for array, core in zip(self._arrays, cores, strict=True):
            if array.shape[: array.ndim - len(core)] != shape or array.ndim < len(core):
                raise ValueError(f"out has shape {array.shape}, but the elements have {shape}")
        step = size if size <= BLOCK or self._overlaps(arguments, function) else BLOCK
        return [slice(start, min(start + step, size)) for start in range(0, size, step or 1)]

    def write(self, block: slice, results: Any, sizes: dict[str, int]) -> None:
        size, masked = block.stop - block.start, results.masked
        try:
            found = [leaf for _, leaf in leaves(self.conventions.finish(results, (size,), sizes))]
            values = [cast(leaf, out.dtype) for leaf, out in zip(found, self._arrays, strict=True)]
        except ValueError as error:
            raise ValueError(str(error).replace("otypes", "out", self._own_types)) from None
        for out, array in zip(self._arrays, values, strict=True):
            row = array.shape[1:]
            if out.shape[out.ndim - len(row) :] != row:
                raise ValueError(f"out has shape {out.shape}, but each result has {row}")
            if masked is not None and masked.any():
                if not np.ma.isMA(out):
                    raise ValueError("some elements have no result, so out must be a masked array")
                mask = np.broadcast_to(masked.reshape(size, *[1] * len(row)), array.shape)
                array = np.ma.MaskedArray(array, mask)
            outer = out.shape[: out.ndim - len(row)]
            if size == np.prod(outer):
                out[...] = array.reshape(out.shape)
            elif len(outer) == 1:
                out[block] = array
            elif type(out) in (np.ndarray, np.memmap) and out.flags.c_contiguous:
                out.reshape(-1, *row)[block] = array
            else:
                out[np.unravel_index(np.arange(block.start, block.stop), outer)] = array

    def _overlaps(self, arguments: Arguments, function: Any) -> bool:
        """Whether writing one element could change what a later one reads."""
        if arguments.tables():  # which of their fields will be read is not known yet
            return True
        if any(np.may_share_memory(a, out) for a in _arrays_in(function) for out in self._arrays):
            return True
        for column in arguments.columns:
            for array in _arrays_in(column):
                for out in self._arrays:
                    in_place = column.shape == out.shape and _place(array) == _place(out)
                    if np.may_share_memory(array, out) and not in_place:
                        return True
        return False


def _place(array: np.ndarray) -> tuple[Any, ...]:
    """Equal for arrays that have each element at the same address."""
    strides = None if array.flags.c_contiguous else (array.shape, array.strides)
    return array.ctypes.data, array.size, array.itemsize, strides


def _arrays_in(root: Any) -> Iterator[np.ndarray]:
    """The arrays that a value holds, or that a function's code names."""
    seen: dict[int, Any] = {}
    pending = deque([root])
    while pending and len(seen) < _MOST_OBJECTS:
        if id(value := pending.popleft()) in seen:
            continue
        seen[id(value)] = value
        if isinstance(value, np.ndarray):
            yield value
        elif isinstance(value, FunctionType):
            names = {*global_names(value.__code__)}
            used = [*map(value.__globals__.get, names)]
            modules = [vars(found) for found in used if isinstance(found, ModuleType)]
            pending += [*used, value.__closure__, value.__defaults__, value.__kwdefaults__]
            pending += (module.get(name) for module in modules for name in names)
        elif isinstance(value, type) and is_our_definition(value):
            continue  # it leads to all of our code, and to none of the user's data
        elif not isinstance(value, Table | ModuleType):
            if not isinstance(value, dict | tuple | list) or len(value) <= _MOST_ITEMS:
                pending += gc.get_referents(value)
