"""Awkward times, and the check that an expression on them is CPython's, with no call of Python."""

import random
import re
from datetime import UTC, date, datetime, time, timedelta, timezone
from zoneinfo import ZoneInfo

import numpy as np
import pytest

from autograph import autograph

LONDON, LORD_HOWE = ZoneInfo("Europe/London"), ZoneInfo("Australia/Lord_Howe")
INDIA = timezone(timedelta(hours=5, minutes=30), "IST")
SIZE, ANY = 96, object()


def filled(seed, edges, make):
    draw = random.Random(seed)
    values = [*edges, *(make(draw) for _ in range(SIZE - len(edges)))]
    draw.shuffle(values)
    return values


def any_datetime(draw):
    return datetime(1890, 1, 1) + timedelta(microseconds=draw.randrange(7 * 10**15))


def dates(seed):
    edges = [date.min, date.max, date(1969, 12, 31), date(1970, 1, 1), date(2000, 2, 29)]
    edges += [date(1900, 2, 28), date(2021, 1, 3), date(2024, 12, 30), date(2024, 3, 31)]
    return filled(seed, edges, lambda draw: date.fromordinal(draw.randrange(1, 3_652_059)))


def datetimes(seed, zone=None, ends=True):
    """Among them are times that London's and Lord Howe's clocks skip and repeat."""
    days = [(2020, 3, 29), (2020, 10, 25), (2020, 4, 5), (2020, 10, 4), (2150, 10, 25)]
    edges = [
        datetime(*day, hour, minute, fold=fold)
        for day in days
        for hour, minute, fold in [
            (0, 59, 0),
            (1, 0, 0),
            (1, 45, 0),
            (1, 45, 1),
            (2, 0, 1),
            (2, 15, 0),
        ]
    ]
    edges += [
        datetime(1969, 12, 31, 23, 59, 59, 999_999),
        datetime(2000, 2, 29),
        datetime(2023, 12, 31),
    ]
    edges += [
        datetime(2020, 3, 28, 1, 30),
        datetime(2024, 4, 1),
        *[datetime.min, datetime.max] * ends,
    ]
    return [value.replace(tzinfo=zone) for value in filled(seed, edges, any_datetime)]


def durations(seed):
    edges = [timedelta(), timedelta(days=-1), timedelta(hours=24), timedelta(microseconds=-1)]
    edges += [timedelta(microseconds=5), timedelta(hours=1), timedelta(minutes=-30)]
    return filled(
        seed,
        edges,
        lambda d: timedelta(microseconds=d.randrange(-(10**16), 10**16) // 10 ** d.randrange(9)),
    )


def times(seed):
    return filled(
        seed, [time.min, time.max, time(1, fold=1)], lambda draw: any_datetime(draw).time()
    )


def ints(seed):
    return filled(
        seed, [0, -1, 1, 2, 12, 13, 28, 29, 30, 31, 32, 53, 59, 60], lambda d: d.randrange(-5, 40)
    )


def floats(seed):
    edges = [0.0, 0.5, 1.5, 2.5, -0.5, -1.5, 1e-7, 5e-7, 1.5e-6, float("nan"), float("inf")]
    return filled(seed, edges, lambda draw: draw.uniform(-1, 1) * 10 ** draw.randrange(-3, 5))


COLUMNS = {
    "d": dates(1), "e": dates(2), "t": datetimes(3), "u": datetimes(4), "z": datetimes(5, LONDON),
    "y": datetimes(6, LONDON), "h": datetimes(7, LORD_HOWE), "i": datetimes(8, INDIA),
    "g": datetimes(9, UTC), "s": durations(10), "r": durations(11), "c": times(12), "b": times(13),
    "n": ints(14), "m": ints(15), "x": floats(16),
}  # fmt: skip


def described(value):
    if isinstance(value, datetime) and value == value:  # so not NaT
        return repr(value), value.fold, value.utcoffset(), getattr(value, "unit", None)
    return repr(value), getattr(value, "unit", None)


def each_of(lines, name="expression"):
    """Every line on NumPy's engine, and every third on the native one, which is slow to compile."""
    lines = lines.strip().splitlines()
    cases = [(line, "numpy") for line in lines] + [(line, "native") for line in lines[::3]]
    return pytest.mark.parametrize((name, "engine"), cases, indirect=["engine"])


def check(expression, engine, tmp_path, columns=COLUMNS, names=None, allowed=()):
    """The one-letter names in `expression` are columns. Elements that raise must do so alike."""
    used = sorted(
        set(re.findall(r"(?<![\w.%'\"])[a-zA-Z](?![\w'\"])", expression)) & columns.keys()
    )
    path = tmp_path / "case.py"
    path.write_text(f"def case({', '.join(used)}):\n    return {expression}\n")
    namespace = {**globals(), **(names or {})}
    exec(compile(path.read_text(), path, "exec"), namespace)
    function, wanted, errors = namespace["case"], {}, []
    for at, row in enumerate(zip(*(columns[name] for name in used), strict=True)):
        try:
            wanted[at] = function(*row)
        except Exception as error:
            errors.append(error)
    assert len(wanted) > 3, errors[0]
    arrays = [np.fromiter(columns[name], object) for name in used]
    vectorized = autograph(function, engine=engine, fallback="error")
    if errors:
        with pytest.raises(type(errors[0]), match=re.escape(str(errors[0]))):
            vectorized(*arrays)
    got = vectorized(*(valid := [array[list(wanted)] for array in arrays]))
    is_tuple = isinstance(got, tuple)
    rows = zip(*(part.tolist() for part in got), strict=True) if is_tuple else zip(got.tolist())
    for row, (at, value) in zip(rows, wanted.items(), strict=True):
        given = [array[at] for array in arrays]
        assert [*map(described, row)] == [*map(described, value if is_tuple else [value])], given
    if allowed is not ANY:
        labels = {site.label.rpartition(".")[2] for site in vectorized.explain(*valid).call_counts}
        assert labels <= {"utcoffset", *allowed}  # a zone is asked about years beyond its table
