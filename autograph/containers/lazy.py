"""What lazy containers share: a result is declared before any element has been seen."""

import uuid
from collections.abc import Sequence
from typing import Any

import numpy as np
from autograph_runtime.execute.forms import leaves, with_leaves
from autograph_runtime.execute.slots import floats_hold

from autograph.containers.protocol import ColumnFunction

_WIDENING = "bifc"


class Deferred:
    """A function that is evaluated later, block by block. It pickles.

    `declared` is its result for no elements of columns like `samples`.
    """

    def __init__(self, function: ColumnFunction, samples: Sequence[Any]) -> None:
        self.function = function
        self.name = function.name.strip("<>")
        self.declared = function.declare(samples)
        self._token = uuid.uuid4().hex

    def evaluate(self, columns: Sequence[Any], label: Any = None) -> Any:
        """The result for one block, in the declared structure and dtypes."""
        return self.conform(self.function.evaluate(columns, label), columns)

    def conform(self, result: Any, columns: Sequence[Any]) -> Any:
        found, declared = dict(leaves(result)), dict(leaves(self.declared))
        if not any(np.ma.count(array) for array in found.values()):  # it has nothing to go by
            shape = self.function.shape(columns)
            return with_leaves(self.declared, (_blank(a, shape) for a in declared.values()))
        if found.keys() != declared.keys():
            raise self._mismatch(_structure(declared), _structure(found))
        return with_leaves(self.declared, (self._widen(found[k], declared[k]) for k in declared))

    def _widen(self, array: np.ndarray, declared: np.ndarray) -> np.ndarray:
        have, want = array.dtype.kind, declared.dtype.kind
        if array.dtype == declared.dtype:
            return array
        widens = have in _WIDENING and want in _WIDENING[_WIDENING.index(have) :]
        if want == "O" or (widens and (have != "i" or floats_hold(np.asarray(array)))):
            return array.astype(declared.dtype)
        raise self._mismatch(declared.dtype, array.dtype)

    def _mismatch(self, declared: object, found: object) -> ValueError:
        return ValueError(
            f"the lazy result of {self.name} was declared as {declared}, but a block holds {found};"
            " give the types of its results with otypes=[...]"
        )

    def __dask_tokenize__(self) -> str:
        # Never equal to an earlier call's, because a global that the function reads may differ.
        return self._token


def _blank(declared: np.ndarray, shape: tuple[int, ...]) -> np.ndarray:
    array = np.zeros((*shape, *declared.shape[1:]), declared.dtype)
    return np.ma.MaskedArray(array, True) if array.size or np.ma.isMA(declared) else array


def _structure(arrays: dict[Any, Any]) -> str:
    return "one array" if () in arrays else f"{len(arrays)} results"
