"""The pieces of a range, in memory. Each keeps its position, and `ranked` orders those by error."""

from typing import NamedTuple

from autograph.prelude.memory import Buffer, get, put, reserve
from autograph.prelude.solvers.steps import load, store


class Subinterval(NamedTuple):
    start: float
    stop: float
    area: float
    error: float


class Pieces(NamedTuple):
    fields: Buffer
    ranked: Buffer


def undivided(whole: Subinterval, room: int) -> Pieces:
    pieces = Pieces(reserve(4 * room), reserve(room))
    _write(pieces, 0, whole)
    put(pieces.ranked, 0, 0)
    return pieces


def at_rank(pieces: Pieces, rank: int) -> Subinterval:
    fields, at = pieces.fields, 4 * get(pieces.ranked, rank)
    return Subinterval(
        load(fields, at), load(fields, at + 1), load(fields, at + 2), load(fields, at + 3)
    )


def first_wider(pieces: Pieces, width: float, rank: int, count: int) -> int:
    """The first rank from `rank` on whose piece is wider than this, or `count`."""
    while rank < count and (piece := at_rank(pieces, rank)).stop - piece.start <= width:
        rank += 1
    return rank


def replace(pieces: Pieces, count: int, rank: int, worse: Subinterval, better: Subinterval) -> int:
    """Put two pieces for the one at `rank`, each ahead of its equals. Give the rank to go on at."""
    ranked, position = pieces.ranked, get(pieces.ranked, rank)
    _write(pieces, position, worse)
    _write(pieces, count, better)
    while rank > 0 and worse.error > at_rank(pieces, rank - 1).error:
        put(ranked, rank, get(ranked, rank - 1))
        rank -= 1
    gap, end = rank, count
    while gap + 1 < count and worse.error < at_rank(pieces, gap + 1).error:
        put(ranked, gap, get(ranked, gap + 1))
        gap += 1
    put(ranked, gap, position)
    while end - 1 > gap and better.error >= at_rank(pieces, end - 1).error:
        put(ranked, end, get(ranked, end - 1))
        end -= 1
    put(ranked, end, count)
    return rank


def total_area(pieces: Pieces, count: int) -> float:
    area = 0.0
    for position in range(count):
        area += load(pieces.fields, 4 * position + 2)
    return area


def _write(pieces: Pieces, position: int, piece: Subinterval) -> None:
    for offset in range(4):
        store(pieces.fields, 4 * position + offset, piece[offset])
