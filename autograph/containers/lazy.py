"""What lazy containers share: a result is declared before any element has been seen."""

import uuid
from collections.abc import Sequence
from typing import Any

import numpy as np
from autograph_runtime.execute.columns import Coded, Column, Lists, Nullable, Records, Text
from autograph_runtime.execute.columns.base import InArray
from autograph_runtime.execute.forms import leaves, map_leaves, with_leaves
from autograph_runtime.execute.slots import floats_hold

from autograph.containers.annotations import annotated_result
from autograph.containers.joining import IsGap
from autograph.containers.protocol import ColumnFunction, Label
from autograph.containers.results import (
    Nulls,
    as_one_column,
    holds_objects,
    is_none,
    split_gaps,
    typed,
)
from autograph.containers.times import Times
from autograph.conventions import Conventions

_WIDENING = "bifc"


class Deferred:
    """A function that is evaluated later, block by block. It pickles.

    `declared` is its result for no elements of columns like `samples`: what the trace predicts, or
    else what the annotation says, or else floats.
    """

    def __init__(self, function: ColumnFunction, samples: Sequence[Any], typed: bool) -> None:
        self.function = function
        self.name = function.name.strip("<>")
        self.declared = function.declare(samples, typed)
        first = next((leaf for _, leaf in leaves(self.declared)), None)
        self.skips = np.ma.isMA(first) or isinstance(first, Nullable)
        self._guessed = not function.conventions.otypes and not function.predicts(samples)
        if self._guessed or (isinstance(first, np.ndarray) and first.dtype == object):
            annotated = annotated_result(function.function)
            if annotated is not None and not function.conventions.shapes_results:
                self.declared, self._guessed = annotated, False
        self._token = uuid.uuid4().hex

    def _widen(self, array: np.ndarray, dtype: np.dtype[Any]) -> np.ndarray:
        have, want = array.dtype.kind, dtype.kind
        if array.dtype == dtype:
            return array
        widens = have in _WIDENING and want in _WIDENING[_WIDENING.index(have) :]
        if have == "b" and self._guessed:
            widens = False
        if want == "O" or (widens and (have != "i" or floats_hold(np.asarray(array)))):
            return array.astype(dtype)
        raise self._mismatch(dtype, array.dtype)

    def _mismatch(self, declared: object, found: object) -> ValueError:
        return ValueError(
            f"the lazy result of {self.name} was declared as {declared}, but a block holds {found};"
            " give the types of its results with otypes=[...] or a return annotation"
        )

    def __dask_tokenize__(self) -> str:
        # Never equal to an earlier call's, because a global that the function reads may differ.
        return self._token


class DeferredArrays(Deferred):
    """Its results are NumPy's arrays."""

    def __init__(self, function: ColumnFunction, samples: Sequence[Any]) -> None:
        super().__init__(function, samples, typed=False)
        self.declared = map_leaves(self._as_array, self.declared)

    def evaluate(self, columns: Sequence[Any], label: Label) -> Any:
        """The result for one block, in the declared structure and dtypes."""
        found = dict(leaves(self.function.evaluate(columns, label)))
        declared = dict(leaves(self.declared))
        if not any(np.ma.count(array) for array in found.values()):  # it has nothing to go by
            shape = self.function.shape(columns)
            return with_leaves(self.declared, (_masked(a, shape) for a in declared.values()))
        if found.keys() != declared.keys():
            raise self._mismatch(_structure(declared), _structure(found))
        widened = (self._widen(found[key], array.dtype) for key, array in declared.items())
        return with_leaves(self.declared, widened)

    def _as_array(self, leaf: Any) -> np.ndarray:
        array = np.empty(0, object) if isinstance(leaf, Column) else leaf
        return np.ma.asarray(array) if self.skips else array


class DeferredColumn(Deferred):
    """Its result is one typed column."""

    def __init__(
        self, function: ColumnFunction, samples: Sequence[Any], is_gap: IsGap = is_none
    ) -> None:
        super().__init__(function, samples, typed=True)
        column = as_one_column(self.declared, 0)
        self.has_gaps = self.skips or isinstance(column, Nullable)
        self.declared = _blank(typed(column), 0)
        if function.conventions.wants_lists and not function.conventions.signature:
            if (lists := _declared_lists(function, samples)) is not None:
                self.declared = lists
        self._is_gap = is_gap

    def evaluate(self, columns: Sequence[Any], length: int, label: Label | None = None) -> Column:
        result = as_one_column(self.function.evaluate(columns, label, typed=True), length)
        return self._conform(result, self.declared)

    def _conform(self, found: Column, like: Column) -> Column:
        """`found` in the type of `like`."""
        values, missing = split_gaps(found)
        if not values.shape[0] or (missing is not None and missing.all()):
            values = _blank(like, values.shape[0])
        elif holds_objects(like):
            values = InArray(values.array().astype(object, copy=False))
        elif isinstance(like, Records) and isinstance(values, Records):
            values = self._conform_records(values, like, missing)
        elif isinstance(like, Lists) and isinstance(values, Records | Lists):
            if isinstance(values, Records):  # lists that happen to be equally long
                values = self._as_lists(values, like, missing)
            values = Lists(values.offsets, self._conform(values.values, like.values))
        else:
            values, missing = split_gaps(typed(found, self._is_gap))
            if isinstance(values, Records | Lists | Nulls) and not holds_objects(values):
                if not isinstance(like, type(values) | Lists):
                    raise self._mismatch(_described(like), _described(values))
                return self._conform(_with_gaps(values, missing), like)
            values = self._conform_scalars(values, like)
        return _with_gaps(values, missing)

    def _conform_records(self, found: Records, like: Records, missing: Any) -> Records:
        if set(found.form.keys) != set(like.form.keys):
            raise self._mismatch(_described(like), _described(found))
        parts = dict(zip(found.form.keys, found.parts, strict=True))
        conformed = []
        for key, declared in zip(like.form.keys, like.parts, strict=True):
            part = self._conform(_with_gaps(parts[key], missing), declared)
            conformed.append(part)
        return Records(like.form, conformed, len(found))

    def _as_lists(self, found: Records, like: Lists, missing: Any) -> Lists:
        if isinstance(found.form.keys, range):
            lists = np.fromiter(map(list, found.items(slice(0, len(found)))), object, len(found))
            values, _ = split_gaps(typed(_with_gaps(InArray(lists), missing), self._is_gap))
            if isinstance(values, Lists):
                return values
        raise self._mismatch(_described(like), _described(found))

    def _conform_scalars(self, found: Column, like: Column) -> Column:
        if isinstance(found, Nulls):
            return _blank(like, len(found))
        if _described(found) == _described(like) and not isinstance(like, Times):
            return found
        if isinstance(found, Times) and _described(found) == _described(like):
            assert isinstance(like, Times)
            ticks = found.ticks.astype(like.ticks.dtype)
            if (ticks.astype(found.ticks.dtype) == found.ticks).all():
                return Times(ticks, like.type, like.zone, found.items)
            raise self._mismatch(like.ticks.dtype, found.ticks.dtype)
        if isinstance(found, InArray) and isinstance(like, InArray):
            return InArray(self._widen(found.array(), like.array().dtype))
        raise self._mismatch(_described(like), _described(found))


def _declared_lists(function: ColumnFunction, samples: Sequence[Any]) -> Lists | None:
    """The column for `otypes=[list]`, if the trace or the annotation gives the items' type."""
    untyped = function.for_blocks(alone=True)
    untyped.conventions = Conventions()
    found = DeferredColumn(untyped, samples).declared
    if isinstance(found, Records) and isinstance(found.form.keys, range):
        if len({*map(_described, found.parts)}) == 1:
            return Lists(np.zeros(1, np.int64), found.parts[0])
    return found if isinstance(found, Lists) else None


def _with_gaps(values: Column, missing: np.ndarray | None) -> Column:
    return values if missing is None else Nullable(values, missing)


def _blank(like: Column, length: int) -> Column:
    """A column of this type, whose values mean nothing."""
    match like:
        case Nullable():
            return _blank(like.values, length)
        case Records():
            return Records(like.form, [_blank(part, length) for part in like.parts], length)
        case Lists():
            return Lists(np.zeros(length + 1, np.int64), _blank(like.values, 0))
        case Times():
            return Times(
                np.zeros(length, like.ticks.dtype), like.type, like.zone, Nulls(length).items
            )
        case Text() | Coded():
            return Text(np.zeros(length + 1, np.int64), np.zeros(0, np.uint8))
    return InArray(np.zeros((length, *like.shape[1:]), like.array().dtype))


def _described(column: Column) -> str:
    match column:
        case Records():
            return f"records of {list(column.form.keys)}"
        case Lists():
            return "lists"
        case Times():
            name = {"Timestamp": "datetime", "Timedelta": "timedelta"}.get(column.type.__name__)
            return f"{name or column.type.__name__}{f' in {column.zone}' if column.zone else ''}"
        case Text() | Coded():
            return "str"
    return "str" if (dtype := column.array().dtype).kind == "T" else str(dtype)


def _masked(declared: np.ndarray, shape: tuple[int, ...]) -> np.ndarray:
    array = np.zeros((*shape, *declared.shape[1:]), declared.dtype)
    return np.ma.MaskedArray(array, True) if array.size or np.ma.isMA(declared) else array


def _structure(arrays: dict[Any, Any]) -> str:
    return "one array" if () in arrays else f"{len(arrays)} results"
