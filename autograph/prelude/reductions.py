"""Sums of a list of floats: rounded as NumPy's are, or exactly."""

from autograph.prelude.lists import List, at

_BLOCK, _TOTALS = 128, 8


def float_sum(items: List) -> float:
    return 0.0 + _pairwise(items, 0, len(items))


def mean(items: List) -> float:
    return float_sum(items) / len(items)


def variance(items: List) -> float:
    centre = mean(items)
    return mean([(item - centre) * (item - centre) for item in items])


def exact_sum(items: List) -> float:
    """`math.fsum`, by Shewchuk's expansions. Where that overflows, this is not finite."""
    parts: List = []  # they add up to the exact sum, do not overlap, and grow in size
    for item in items:
        kept = 0
        for index in range(len(parts)):
            item, error = _two_sum(item, parts[index])
            if error:
                parts[kept] = error
                kept += 1
        if item - item != 0.0:
            return float(item)
        del parts[kept:]
        parts.append(item)
    total, error, left = 0.0, 0.0, len(parts)
    while left > 0 and not error:
        left -= 1
        total, error = _two_sum(total, parts[left])
    # An error of exactly half a unit was a tie only if nothing smaller leans the same way.
    leans = left > 0 and (error < 0.0) == (parts[left - 1] < 0.0)
    return total + 2 * error if leans and (total + 2 * error) - total == 2 * error else total


def _two_sum(a: float, b: float) -> tuple[float, float]:
    """The rounded sum, and what rounding lost."""
    large, small = (a, b) if abs(a) >= abs(b) else (b, a)
    return (total := large + small), small - (total - large)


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
