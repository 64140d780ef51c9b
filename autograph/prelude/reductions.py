"""NumPy's reductions over a list of numbers, in the order that gives NumPy's rounding."""

from autograph.prelude.lists import List, at

_BLOCK, _TOTALS = 128, 8


def float_sum(items: List) -> float:
    return 0.0 + _pairwise(items, 0, len(items))


def mean(items: List) -> float:
    return float_sum(items) / len(items)


def variance(items: List) -> float:
    centre = mean(items)
    return mean([(item - centre) * (item - centre) for item in items])


def _pairwise(items: List, start: int, count: int) -> float:
    """Halves are summed apart, down to blocks that keep eight running totals."""
    if count > _BLOCK:
        half = count // (2 * _TOTALS) * _TOTALS
        return _pairwise(items, start, half) + _pairwise(items, start + half, count - half)
    a = b = c = d = e = f = g = h = -0.0
    rest = start + count - count % _TOTALS
    for i in range(start, rest, _TOTALS):
        a, b, c, d = (
            a + at(items, i),
            b + at(items, i + 1),
            c + at(items, i + 2),
            d + at(items, i + 3),
        )
        e, f = e + at(items, i + 4), f + at(items, i + 5)
        g, h = g + at(items, i + 6), h + at(items, i + 7)
    total: float = ((a + b) + (c + d)) + ((e + f) + (g + h))
    for i in range(rest, start + count):
        total += at(items, i)
    return total
