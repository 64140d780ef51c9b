"""Calls of a Python function for many lanes, as every engine makes them."""

import functools
from collections import defaultdict
from collections.abc import Callable, Iterable, Sequence
from itertools import repeat, starmap
from time import monotonic
from typing import Any

import numpy as np

from autograph_runtime.engines import Tile
from autograph_runtime.ir import Cause, Kind, Operation
from autograph_runtime.ir.primitives.evaluate import Stop, is_numpy_number, raised, unpack
from autograph_runtime.transforms.optimize.uses import is_shareable

_SAMPLE = 512
_GOLDEN = np.uint64(0x9E3779B97F4A7C15)
# The tile is polled between batches, which grow for as long as they take under `_QUICK` seconds.
_FIRST_BATCH, _LARGEST_BATCH, _QUICK = 4, 2048, 0.005


def call_python(
    op: Operation,
    operands: Sequence[np.ndarray],
    outputs: Sequence[np.ndarray],
    size: int,
    tile: Tile,
    fail: Callable[[np.ndarray, Cause], None],
    poll: Callable[[], None],
) -> None:
    """Fill `outputs` for `size` packed lanes. A uniform operand is an array without dimensions.

    `fail` is given the places of lanes whose call fails, and must report them to `tile` at once.
    `poll` is called when the tile is due for one.
    """
    calls, results, shares = size, outputs, None
    if shared := _share(op, operands, size):
        firsts, shares = shared
        calls, operands = len(firsts), [a[firsts] if a.ndim else a for a in operands]
        results = [np.empty(calls, out.dtype) for out in outputs]
    failures: dict[Cause, list[int]] = defaultdict(list)

    def report() -> None:
        while failures:
            cause, places = failures.popitem()
            fail(
                np.array(places) if shares is None else np.isin(shares, places).nonzero()[0], cause
            )

    # The first failure may end the whole call, so it is reported before any further lane's turn.
    start, step, unfailing = 0, _FIRST_BATCH, True
    while start < calls:
        if tile.due():
            poll()
        tile.before_calls()
        batch, began = slice(start, min(start + step, calls)), monotonic()
        arguments = [a[batch] if a.ndim else a for a in operands]
        made, failed = _call(
            op, arguments, [a[batch] for a in results], batch.stop - start, unfailing
        )
        for place, cause in failed.items():
            failures[cause].append(start + place)
        if failed and unfailing:
            report()
            unfailing = False
        start += made
        step = min(8 * step, _LARGEST_BATCH) if monotonic() - began < _QUICK else step // 2 + 1
    report()
    tile.count_calls(op, calls)
    if shares is not None:
        for out, result in zip(outputs, results, strict=True):
            out[...] = result[shares]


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
    table[buckets[::-1]] = own[::-1]  # the earliest lane stands for the others
    chosen = table[buckets]
    for key in keys:
        if (collided := key[chosen] != key).any():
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
    op: Operation, operands: Sequence[Any], outputs: Sequence[np.ndarray], size: int, stops: bool
) -> tuple[int, dict[int, Cause]]:
    """Fill `outputs`, or if it `stops`, only as far as the first exception.

    Returns the number of calls, and the cause for each place that failed.
    """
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
            if stops:
                break
    if failed or not _store(op, returned, outputs):
        for place, result in enumerate(returned):
            try:
                if place not in failed:
                    for out, part in zip(outputs, unpack(op, result), strict=True):
                        out[place] = part
            except Stop as stop:
                failed[place] = stop.cause
    return len(returned), failed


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
