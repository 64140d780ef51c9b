"""The functions that every container is tried with."""

from typing import NamedTuple

from autograph import autograph


class Split(NamedTuple):
    whole: int
    rest: float


@autograph
def ratio(a, b):
    return a / b


@autograph
def split(x):
    return Split(int(x), x - int(x))


@autograph
def fare(zone, distance):
    return distance * 2 if zone == "city" else distance


@autograph
def size(x):
    return "big" if x > 1 else "small"


@autograph
def same(x):
    return x


@autograph(errors="mask")
def inverse(x):
    return 1 / x


@autograph(signature="(n),()->()")
def total(row, scale):
    return sum(row) * scale


@autograph(signature="(n)->(n)")
def running(row):
    sums = [row[0]]
    for i in range(1, len(row)):
        sums.append(sums[-1] + row[i])
    return sums
