"""The classes of `datetime`, beside the real ones."""

import calendar
from datetime import date, datetime, timedelta, tzinfo

import numpy as np
import pytest
from autograph_runtime.errors import FallbackError
from staging.times.moments import ANY, COLUMNS, LONDON, check, each_of

from autograph import autograph

HOLIDAYS = set(COLUMNS["d"][::3])
NAMES = {"calendar": calendar, "HOLIDAYS": HOLIDAYS, "RATES": dict.fromkeys(COLUMNS["t"][::2], 1)}

AS_INTEGERS = """
d.year, d.month, d.day, d.weekday(), d.isoweekday(), d.toordinal(), bool(d)
d.isocalendar(), d.isocalendar()[1], d.isocalendar().year, d.isocalendar() < (2000, 3)
d < e, d == e, d >= date(2000, 2, 29), d - e, max(d, e), (d - e).days
d + s, s + d
d - s
d + timedelta(days=n), d - timedelta(weeks=1)
d.replace(day=n), d.replace(year=2001)
date(2000 + n, m, n)
date.fromordinal(n), datetime.fromordinal(n), date.fromisocalendar(2020 + m % 2, n + 20, m % 7 + 1)
d in HOLIDAYS, e not in HOLIDAYS, RATES.get(t, 0), d in (date(2000, 2, 29), date.max)
calendar.monthrange(d.year, d.month)[1], calendar.isleap(d.year)
int(calendar.weekday(d.year, 1, 1)), d.weekday() >= calendar.SATURDAY, n - calendar.FRIDAY
t.year, t.month, t.day, t.hour, t.minute, t.second, t.microsecond, t.fold, t.tzinfo, t.utcoffset()
t.date(), t.time(), t.weekday(), t.toordinal(), t.isocalendar().week, datetime.combine(d, c)
t - u, t < u, t != u, t > datetime(2000, 1, 1), t == z
t + s, t - s
t.replace(hour=n % 24, microsecond=0), t.replace(tzinfo=LONDON), z.replace(tzinfo=None, fold=0)
t.replace(month=2, day=n, minute=m)
datetime(2020, 10, n, m, tzinfo=LONDON, fold=n % 2)
z + s, z + timedelta(hours=24), z - y, z < y, z == y, z.hour, z.utcoffset()
z - h, z < h, h >= i, i == g, g - i, z.timestamp(), i.timestamp()
z.astimezone(UTC), g.astimezone(LONDON), z.astimezone(LONDON)
z.astimezone(LORD_HOWE), h.astimezone(ZoneInfo("America/Chicago")), g.astimezone(tz=INDIA)
z.replace(tzinfo=UTC).astimezone(LONDON), datetime.combine(d, c, LONDON)
datetime.fromtimestamp(1603585800 + 600 * n, LONDON), datetime.fromtimestamp(x, tz=UTC)
s.days, s.seconds, s.microseconds, s.total_seconds(), bool(s), -s, abs(s), +s
s + r, s - r, s * n, n * s, s < r, s == r, s > timedelta(hours=1)
s / r, s // r, s % r
s // n, s / n, divmod(s, r)[1], divmod(s, timedelta(minutes=7))[0]
d.timetuple(), t.timetuple().tm_yday, t.timetuple()[:6] < (2000, 1), t.timetuple().tm_wday
timedelta(n, m, milliseconds=n, hours=m), timedelta(days=x), timedelta(seconds=x, microseconds=x)
timedelta(microseconds=x), timedelta(hours=x, minutes=0.3, weeks=n)
c.hour, c.minute, c.second, c.microsecond, c.fold, c < b, c >= time(12), c.replace(second=0)
time(n, m)
"""
THROUGH_PYTHON = """
z == h, z != z.astimezone(UTC), t == d, z in {datetime(2020, 10, 25, 1, 45, tzinfo=LONDON)}
s * 1.5, s * (x / 100), r / (x * 1e5), z.timetuple().tm_isdst
z.tzname(), z.dst(), i.tzname(), z.timetz(), t.ctime()
s < timedelta.max, t < z if n == 31 else True
"""


@each_of(AS_INTEGERS)
def test_as_integers(expression, engine, tmp_path):
    check(expression, engine, tmp_path, names=NAMES)


@each_of(THROUGH_PYTHON)
def test_the_rest_calls_python_without_replay(expression, engine, tmp_path):
    check(expression, engine, tmp_path, allowed=ANY)


def test_relativedelta_is_traced(engine, tmp_path):
    names = {"delta": pytest.importorskip("dateutil.relativedelta").relativedelta}
    check("d + delta(months=n), t - delta(years=1, day=31, hours=m)", engine, tmp_path, names=names)
    check("delta(d, e).years, delta(d, e).days", engine, tmp_path, names=names)


def test_an_impossible_date_can_be_caught(engine):
    def next_birthday(born):
        try:
            return born.replace(year=2023)
        except ValueError:
            return date(2023, 3, 1)

    days = np.arange("2020-02-27", "2020-03-03", dtype="M8[D]")
    got = autograph(next_birthday, engine=engine, fallback="error")(days)
    assert got.tolist() == [*map(next_birthday, days.tolist())]


@pytest.mark.parametrize(
    "dtype", "M8[Y] M8[W] M8[D] M8[h] >M8[s] M8[ns] m8[W] m8[s] m8[ns]".split()
)
def test_numpys_times_are_what_item_gives(dtype, engine):
    values = np.array([-1000, 0, 7000], dtype)
    later = autograph(lambda x: x and x + timedelta(days=1), engine=engine, fallback="error")
    for array in (values, np.append(values, np.array("NaT", dtype))):
        items = (array.astype(dtype.replace("ns", "us"))).tolist()
        assert later(array).tolist() == [x and x + timedelta(days=1) for x in items]


@pytest.mark.parametrize("method", ["astimezone", "timestamp"])
def test_the_local_zone_is_never_assumed(method):
    with pytest.raises(FallbackError):
        autograph(lambda t: getattr(t, method)(), fallback="error")(np.array([0], "M8[s]"))


def test_subclasses_and_unknown_zones_keep_their_own_ways(engine):
    class Lazy(date):
        def __add__(self, other):
            return self

    class Drifting(tzinfo):
        def utcoffset(self, moment):
            return timedelta(minutes=moment.day)

    def shift(value):
        moved = value + timedelta(days=1)
        return moved.astimezone(LONDON) if isinstance(value, datetime) else moved

    values = [Lazy(2020, 1, 1), date(2020, 1, 1), datetime(2020, 1, 1, tzinfo=Drifting())]
    got = autograph(shift, engine=engine, fallback="allow")(np.array(values))
    assert repr(got.tolist()) == repr([*map(shift, values)])
