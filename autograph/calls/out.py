"""`out=`: the caller's arrays, into which results are written block by block."""

from typing import Any

import numpy as np
from autograph_runtime.execute.forms import leaves

from autograph.calls.arguments import Arguments
from autograph.calls.reachable import reachable_arrays
from autograph.conventions import Conventions, cast

BLOCK = 1 << 21  # elements whose results are held at a time
# A search for arrays that overlap takes in so many objects, and one more for so many elements.
_SEARCHED, _ELEMENTS_EACH = 4096, 512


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
        """Whether writing one element could change what a later one reads, or that is unknown."""
        if arguments.tables():  # which of their fields will be read is not known yet
            return True
        most = _SEARCHED + arguments.size // _ELEMENTS_EACH
        if (named := reachable_arrays(function, most)) is None:
            return True
        if any(np.may_share_memory(array, out) for array in named for out in self._arrays):
            return True
        for column in arguments.columns:
            if (held := reachable_arrays(column, most)) is None:
                return True
            for array in held:
                for out in self._arrays:
                    in_place = column.shape == out.shape and _place(array) == _place(out)
                    if np.may_share_memory(array, out) and not in_place:
                        return True
        return False


def _place(array: np.ndarray) -> tuple[Any, ...]:
    """Equal for arrays that have each element at the same address."""
    strides = None if array.flags.c_contiguous else (array.shape, array.strides)
    return array.ctypes.data, array.size, array.itemsize, strides
