"""Calling a Python function for each live lane."""

import functools
from collections import defaultdict
from collections.abc import Iterable, Sequence
from itertools import repeat, starmap
from typing import Any

import numpy as np

from autograph_runtime.engines.numpy.arrays import count
from autograph_runtime.engines.numpy.lanes import Lanes
from autograph_runtime.ir import Cause, Kind, Operation
from autograph_runtime.ir.primitives.evaluate import Stop, is_numpy_number, raised, unpack
from autograph_runtime.transforms.optimize.uses import is_shareable

_SAMPLE = 512
_BATCH = 4096  # calls between breaths
_GOLDEN = np.uint64(0x9E3779B97F4A7C15)


def map_lanes(
    lanes: Lanes, op: Operation, operands: Sequence[Any], outputs: Sequence[np.ndarray]
) -> None:
    """Run a `Mapped` operation. Uniform operands come as arrays without dimensions."""
    if not lanes.alive:
        return
    positions = lanes.positions()
    if lanes.live is not None:
        operands = [a[positions] if a.ndim else a for a in operands]
    callers, shared = positions, _share(op, operands, len(positions))
    if shared:
        firsts, shares = shared
        callers, operands = positions[firsts], [a[firsts] if a.ndim else a for a in operands]
    whole = len(callers) == lanes.size
    results = outputs if whole else [np.empty(len(callers), out.dtype) for out in outputs]
    failures: dict[Cause, list[int]] = defaultdict(list)
    for start in range(0, len(callers), _BATCH):
        if lanes.tile.due():
            lanes.breathe()
        batch = slice(start, start + _BATCH)
        arguments = [a[batch] if a.ndim else a for a in operands]
        failed = _call(op, arguments, [out[batch] for out in results], len(callers[batch]))
        for place, cause in failed.items():
            failures[cause].append(start + place)
    if not whole:
        for out, result in zip(outputs, results, strict=True):
            out[positions] = result[shares] if shared else result
    for cause, places in failures.items():
        lanes.bail(positions[np.isin(shares, places) if shared else places], cause)


def _share(op: Operation, operands: Sequence[Any], size: int) -> tuple[Any, Any] | None:
    """Lanes that stand for all those with the same operands, and which of them each lane takes."""
    varying = [a for a in operands if a.ndim]
    if size < _SAMPLE or not varying or not is_shareable(op):
        return None
    # Among n distinct rows, s samples repeat s * s / 2n times. Sharing pays up to n = size / 2.
    picks = np.unique((_sample_fractions() * size).astype(np.intp))
    repeats = len(picks) - len(set(_hash([_keys(a[picks]) for a in varying]).tolist()))
    if repeats < min(len(picks) ** 2 / size, len(picks) / 3):
        return None
    keys, own, bits = [_keys(a) for a in varying], np.arange(size), size.bit_length()
    buckets = (_hash(keys) >> np.uint64(64 - bits)).view(np.int64)
    table = np.empty(1 << bits, np.int64)
    table[buckets] = own
    chosen = table[buckets]
    for key in keys:
        if count(collided := key[chosen] != key):
            chosen[collided] = own[collided]
    firsts = (chosen == own).nonzero()[0]
    own[firsts] = np.arange(len(firsts))
    return (firsts, own[chosen]) if len(firsts) < size else None


@functools.cache
def _sample_fractions() -> np.ndarray:
    """Scattered without a pattern, which periodic data could hide its repeats from."""
    return np.arange(_SAMPLE) ** 2 * 0.6180339887498949 % 1


def _keys(values: np.ndarray) -> np.ndarray:
    """Numbers by their bits and objects by their addresses, so that 0.0 and -0.0 differ."""
    if values.dtype.kind == "O":
        values = np.frombuffer(values.tobytes(), np.uintp)
    return values.view(f"u{values.itemsize}").astype(np.uint64, copy=False)


def _hash(keys: Sequence[np.ndarray]) -> np.ndarray:
    mixed = np.zeros(len(keys[0]), np.uint64)
    for key in keys:
        mixed += key
        mixed ^= mixed >> np.uint64(32)
        mixed *= _GOLDEN
    return mixed


def _call(
    op: Operation, operands: Sequence[Any], outputs: Sequence[np.ndarray], size: int
) -> dict[int, Cause]:
    """Fill `outputs`, and return the cause for each place where that failed."""
    columns: list[Iterable[Any]] = []
    for values, cls in zip(operands, op.attrs["types"], strict=True):
        column = values.tolist() if values.ndim else repeat(values.item(), size)
        columns.append(map(cls, column) if is_numpy_number(cls) else column)
    function, returned, failed = op.attrs["function"], list[Any](), {}
    calls = map(function, *columns) if columns else starmap(function, repeat((), size))
    while len(returned) < size:
        try:
            returned.extend(calls)
            exception: type[Exception] = StopIteration  # what ended it, if it ended early
        except Exception as error:
            exception = type(error)
        if len(returned) < size:
            failed[len(returned)] = raised(op, exception)
            returned.append(None)
    if failed or not _store(op, returned, outputs):
        for place, result in enumerate(returned):
            try:
                if place not in failed:
                    for out, part in zip(outputs, unpack(op, result), strict=True):
                        out[place] = part
            except Stop as stop:
                failed[place] = stop.cause
    return failed


def _store(op: Operation, returned: list[Any], outputs: Sequence[np.ndarray]) -> bool:
    """Store all the results at once, if all are as expected."""
    columns: Iterable[Any] = [returned]
    if len(outputs) != 1:
        if set(map(type, returned)) != {tuple} or set(map(len, returned)) != {len(outputs)}:
            return not outputs
        columns = zip(*returned, strict=True)
    for column, value, out in zip(columns, op.outputs, outputs, strict=True):
        if value.type is not object and set(map(type, column)) != {value.type}:
            return False
        try:
            out[...] = np.fromiter(column, out.dtype, len(out))
        except OverflowError:
            assert value.kind is Kind.INT
            return False
    return True
