"""Strings or times, beside gaps, as one column. No Python object is made for an element."""

from collections.abc import Callable
from typing import Any

import numpy as np
from autograph_runtime.execute.columns import Column, Compounds, Nullable, Same
from autograph_runtime.execute.columns.joining import join
from autograph_runtime.execute.columns.objects import Objects
from autograph_runtime.execute.slots import Mixed, Piece, Slot
from autograph_runtime.ir.kinds import INT_MAX

from autograph.containers.times import Times, is_time, time_result, times_of

IsGap = Callable[[Any], bool]


def class_of(piece: Piece) -> Any:
    if isinstance(piece.column, Same):
        return type(piece.column.value)
    return piece.column.type if isinstance(piece.column, Compounds) else piece.form


def without_gaps(slot: Slot, is_gap: IsGap) -> tuple[list[Piece], np.ndarray | None]:
    """The pieces that hold more than gaps, and a mask of the elements in none of them, if any."""
    pieces = [piece for piece in slot.pieces if not _is_all_gaps(piece, is_gap)]
    if sum(piece.span().size() for piece in pieces) == slot.size:
        return pieces, None
    missing = np.ones(slot.size, bool)
    for piece in pieces:
        missing[piece.span().where()] = False
    return pieces, missing


def _is_all_gaps(piece: Piece, is_gap: IsGap) -> bool:
    if isinstance(piece.column, Same):
        return is_gap(piece.column.value)
    if piece.form is not float or not is_gap(np.nan):
        return False
    return bool(np.isnan((values := piece.values())[:1]).all() and np.isnan(values).all())


def joined(slot: Slot, is_gap: IsGap) -> Column | None:
    """None for other results. The slot stays as it is."""
    pieces, missing = without_gaps(slot, is_gap)
    classes, column = {*map(class_of, pieces)}, None
    if classes == {str}:
        columns = [Objects(p.values()) if p.column is None else p.column for p in pieces]
        column = join([*zip((p.span().where() for p in pieces), columns, strict=True)], slot.size)
    elif len(classes) == 1 and isinstance(cls := classes.pop(), type) and is_time(cls):
        column = _times(pieces, slot)
    return column if column is None or missing is None else Nullable(column, missing)


def _times(pieces: list[Piece], slot: Slot) -> Times | None:
    """In the finest of their units."""
    parts: list[Any] = [
        times_of(p.column) if isinstance(p.column, Compounds) else time_result([*p.values()])
        for p in pieces
    ]
    if not all(part is not None and part.zone is parts[0].zone for part in parts):
        return None
    ticks = np.zeros(slot.size, np.result_type(*{part.ticks.dtype for part in parts}))
    for piece, part in zip(pieces, parts, strict=True):
        factor = int(np.ones((), part.ticks.dtype).astype(ticks.dtype).view(np.int64))
        if factor > 1 and abs(part.ticks.view(np.int64)).max() > INT_MAX // factor:
            return None
        ticks[piece.span().where()] = part.ticks
    return Times(ticks, parts[0].type, parts[0].zone, Mixed(slot).items)
