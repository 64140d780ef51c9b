"""Calls of a Python function for many lanes, as every engine makes them."""

import functools
from collections import defaultdict
from collections.abc import Callable, Sequence
from time import monotonic
from typing import Any

import numpy as np

from autograph_runtime.engines import Tile
from autograph_runtime.ir import Cause, Operation
from autograph_runtime.ir.analysis.uses import is_shareable
from autograph_runtime.ir.external import call_lanes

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
    if op.attrs.get("on_arrays"):
        tile.before_calls()
        for cause, places in call_lanes(op, operands, outputs, size).items():
            fail(places, cause)
        return
    calls, results, shares = size, outputs, None
    if shared := _share(op, operands, size):
        firsts, shares = shared
        calls, operands = len(firsts), [a[firsts] if a.ndim else a for a in operands]
        results = [np.empty(calls, out.dtype) for out in outputs]
    failures: dict[Cause, list[np.ndarray]] = defaultdict(list)

    def report() -> None:
        while failures:
            cause, batches = failures.popitem()
            places = np.concatenate(batches)
            fail(places if shares is None else np.isin(shares, places).nonzero()[0], cause)

    # The first exception may end the whole call, so it is reported before any further lane's turn.
    start, step, unfailing = 0, _FIRST_BATCH, True
    while start < calls:
        if tile.due():
            poll()
        tile.before_calls()
        stop, began = min(start + step, calls), monotonic()
        arguments = [a[start:stop] if a.ndim else a for a in operands]
        failed = call_lanes(
            op, arguments, [a[start:stop] for a in results], stop - start, unfailing
        )
        for cause, places in failed.items():
            failures[cause].append(start + places)
        if unfailing and (raised := [at for cause, at in failed.items() if cause.exception]):
            stop, unfailing = start + int(raised[0][0]) + 1, False
            report()
        start = stop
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
