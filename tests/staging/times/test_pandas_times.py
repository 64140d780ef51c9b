"""`Timestamp` and `Timedelta`, beside the real ones."""

import warnings
from datetime import datetime
from zoneinfo import ZoneInfo

import numpy as np
import pytest
from staging.times import moments
from staging.times.moments import ANY, INDIA, LONDON, check, each_of

from autograph import FallbackError, autograph

pd = pytest.importorskip("pandas", minversion="3")


def stamps(seed, zone, unit):
    values = [pd.Timestamp(x).as_unit(unit) for x in moments.datetimes(seed, zone, ends=False)]
    return (
        [x.replace(nanosecond=i * 7 % 3 * 499) for i, x in enumerate(values)]
        if unit == "ns"
        else values
    )


def spans(seed, unit):
    values = [pd.Timedelta(x // 4).as_unit(unit) for x in moments.durations(seed)]
    return [x + pd.Timedelta(i % 3 * 499) for i, x in enumerate(values)] if unit == "ns" else values


COLUMNS = moments.COLUMNS | {
    "T": stamps(1, None, "us"), "N": stamps(2, None, "ns"), "S": stamps(3, None, "s"),
    "Z": stamps(4, LONDON, "us"), "Y": stamps(5, LONDON, "ns"), "I": stamps(6, INDIA, "ms"),
    "P": spans(7, "us"), "Q": spans(8, "ns"), "R": spans(9, "s"),
    "t": moments.datetimes(3, ends=False), "z": moments.datetimes(5, LONDON, ends=False),
}  # fmt: skip
# Apia skipped 30 December 2011.
COLUMNS["A"] = [
    pd.Timestamp(datetime(2011, 12, day, hour, fold=fold, tzinfo=ZoneInfo("Pacific/Apia")))
    for day in (29, 30, 31) for hour in (0, 12, 23) for fold in (0, 1)
]  # fmt: skip
NAMES = {
    "pd": pd,
    "MIXED": {x for name in "TNS" for x in COLUMNS[name][::2]},
    "INDEX": pd.DatetimeIndex(COLUMNS["t"][::2]),
}
NAMES |= {name: getattr(pd.offsets, name) for name in pd.offsets.__all__}

AS_INTEGERS = """
T.year, S.month, N.day, Z.hour, I.minute, Y.second, I.microsecond, N.nanosecond, Z.fold
Z.tz, S.unit
T.quarter, T.week, N.day_of_week, Z.day_of_year, T.days_in_month, S.is_leap_year, Z.value
T.is_month_start, T.is_month_end, T.is_quarter_start
T.is_quarter_end, T.is_year_start, T.is_year_end
Z.date(), Y.time(), N.weekday(), T.isocalendar(), Z.utcoffset(), Z.to_pydatetime(), S.toordinal()
A.day, A.day_of_week, A.day_of_year, A.is_month_end, A.is_year_end, A.week, A.weekday()
A.date(), A.day_name(), A.toordinal(), A.isocalendar(), A.isoweekday(), A.to_pydatetime(), A.time()
A.normalize(), A.floor("h"), A.replace(hour=3), A + timedelta(), pd.Timestamp(A), A.timestamp()
T.day_name(), Z.month_name(), Y.timestamp(), T.timestamp()
T + s, S + P, N - Q, S + R, R + S, s + T, S + timedelta(days=n)
Z + timedelta(hours=24), Z - P, Y + Q, I + R, Z + pd.Timedelta(days=1)
T - S, Z - Y, Z - I, T - t, t - S, z - Z, (T - S).days
T < S, N >= S, S == T, S != N, Z <= Y, Z == I, T > t
N < datetime.max, S >= pd.Timestamp("2000-02-29")
T.replace(day=n), S.replace(year=2000, hour=0), N.replace(year=2000 + n, day=1, microsecond=5)
Z.replace(day=29, month=3), Y.replace(fold=1), Z.replace(minute=5), Z.replace(tzinfo=None)
Z.astimezone(LORD_HOWE), Y.tz_convert("UTC"), I.tz_convert(LONDON)
Z.tz_convert(None), Z.tz_convert(LONDON)
T.tz_localize("Europe/London"), Z.tz_localize(None)
T.normalize(), Z.normalize(), N.floor("h"), I.ceil("15min"), T.round("s")
Q.round("ms"), P.floor("D")
pd.Timestamp(2000 + n, m, 1), pd.Timestamp(d), pd.Timestamp(t)
pd.Timestamp(n * 10**7, unit="s", tz="UTC")
P.days, Q.seconds, Q.microseconds, Q.nanoseconds, R.days, P.value, bool(Q), -Q, abs(R)
P.total_seconds(), Q.total_seconds(), R.total_seconds()
P + Q, R - P, P + s, s - R, P * n, R * n, P < Q, R == P, s >= R
P / Q, R // P, P % R, P // n, P / pd.Timedelta(hours=1)
pd.Timedelta(days=n, hours=m), pd.Timedelta(n, "h"), pd.Timedelta(n), pd.Timedelta(s)
pd.Timedelta(days=x), pd.Timedelta(weeks=n, hours=x, microseconds=x), T + pd.Timedelta(minutes=x)
pd.Timedelta(x, "h"), pd.to_timedelta(x, unit="ms"), pd.to_timedelta(n + 0.0, unit="D")
pd.Timestamp(x * 1e5, unit="s"), pd.to_datetime(x, unit="D"), pd.to_datetime(n, unit="ms", utc=True)
pd.to_datetime(Z), pd.to_datetime(t, errors="coerce"), pd.to_datetime(d), T.weekofyear
int(np.busday_count(d, e)), int(np.busday_count(d, d.replace(day=9)))
P / n, Q / -7, P * max(-9.5, x), Q / max(0.3, x - 0.1), R * 0.5, T + (S - T) / 2
P / np.timedelta64(1, "D"), T + np.timedelta64(90, "m"), P > np.timedelta64(5, "s"), divmod(P, Q)[1]
divmod(P, s)[0], divmod(s, P)[1], T.timetuple().tm_yday, T + pd.to_timedelta(n, unit="D")
N in MIXED, S in MIXED, t in MIXED, t in INDEX, S in INDEX
T + pd.DateOffset(months=n), N - pd.DateOffset(years=1, days=m), t + n * pd.DateOffset(weeks=2)
S + BDay(n - 9), N - BDay(), I + BDay() * m
T + MonthEnd(n - 9), N + MonthBegin(n - 9), S - MonthEnd(), I + MonthEnd(0)
T + QuarterEnd(n % 5 - 2), T + QuarterBegin(n % 5 - 2, startingMonth=1)
T + YearEnd(n % 5 - 2, month=3), T - YearBegin(n % 5 - 2)
"""
THROUGH_PYTHON = """
Z == z, Z < z, z >= Y, T == d, t + P, d + P
N.as_unit("s"), Z.tzname(), P.to_pytimedelta()
Q * 3.0, Q / 7.0, P * -9.0, Q / (n + 0.0), T + BDay(1, normalize=True), T + pd.DateOffset(hours=n)
Z in {pd.Timestamp(2000, 2, 29, tz="UTC")}
getattr(pd.DateOffset(months=n), "months", -1), hasattr(T, "lower")
"""


@each_of(AS_INTEGERS)
def test_as_integers(expression, engine, tmp_path):
    check(expression, engine, tmp_path, COLUMNS, NAMES)


@each_of(THROUGH_PYTHON)
def test_the_rest_calls_python_without_replay(expression, engine, tmp_path):
    check(expression, engine, tmp_path, COLUMNS, NAMES, allowed=ANY)


def test_printing(engine, tmp_path):
    printed = 'str(Z), N.isoformat(), f"{S}", f"{Y:%d %b %Y %H:%M}", I.strftime("%F %T.%f"), str(Y)'
    check(printed, engine, tmp_path, COLUMNS, allowed=["strftime", "isoformat"])


def test_relativedelta_is_traced(engine, tmp_path):
    names = {"delta": pytest.importorskip("dateutil.relativedelta").relativedelta}
    check("T + delta(months=n), Z - delta(years=1, hours=m)", engine, tmp_path, COLUMNS, names)


def test_offsets_move_the_wall_clock(engine):
    def later(stamp, n):
        return stamp + pd.DateOffset(days=n) + pd.offsets.BDay(n) + pd.offsets.MonthEnd(0)

    stamps = pd.Series(pd.date_range("2020-02-20 12:00", periods=40, freq="7D", tz=LONDON))
    got = autograph(later, engine=engine, fallback="error")(stamps, np.arange(40))
    assert got.tolist() == [*map(later, stamps, range(40))]


@pytest.mark.parametrize("parse", [pd.Timestamp, pd.to_datetime])
def test_iso_text(parse, engine):
    values = [*COLUMNS["t"][:20], datetime.min, datetime.max]
    texts = [str(value)[:size] for value in values for size in (10, 16, 19, 26)]
    for more, fallback in ([], "error"), (["2 Jan 2020", "2020-01-02T03:04+05:00"], "allow"):
        got = autograph(lambda text: parse(text), engine=engine, fallback=fallback)(texts + more)
        assert [*map(moments.described, got)] == [moments.described(parse(t)) for t in texts + more]


@pytest.mark.parametrize("layout", ["%d/%m/%Y", "%Y-%m-%d %H:%M:%S.%f", "%Y%m%d", "%b %d, %y %I%p"])
def test_text_of_a_format(layout, engine):
    def parse(text):
        return pd.to_datetime(text, format=layout, errors="coerce")

    texts = [value.strftime(layout) for value in COLUMNS["t"][:12]]
    texts += [text.replace("0", "", 1) for text in texts] + [text[:-1] for text in texts]
    texts += ["", "NaT", "30/02/2020", "2020-1-2 3:4:5.000006", "2020111", "jan 1, 69 12am"]
    got = autograph(parse, engine=engine, fallback="error")(texts)
    assert [*map(moments.described, got)] == [moments.described(parse(text)) for text in texts]
    with pytest.raises(FallbackError):
        autograph(parse, engine=engine, fallback="error")(["today"])


@pytest.mark.parametrize("action", ["ignore", "default", "always"])
def test_a_deprecated_name_warns_as_in_a_loop(action):
    def weekday(stamp):
        return stamp.dayofweek if stamp.year > 2000 else -1

    def outcome(call, stamps):
        with warnings.catch_warnings(record=True, action=action) as seen:
            return list(call(stamps)), [(warning.category, warning.lineno) for warning in seen]

    vectorized = autograph(weekday, fallback="allow" if action == "always" else "error")
    for first in "1990", "2020":
        stamps = pd.date_range(first, periods=5).to_series()
        assert outcome(vectorized, stamps) == outcome(lambda given: map(weekday, given), stamps)


def test_the_ends_of_the_range(engine, tmp_path):
    ends = [pd.Timestamp.min, pd.Timestamp.max, *COLUMNS["N"][2:]]
    columns = {"N": ends, "n": [1, -1, *[0] * (len(ends) - 2)]}
    check(
        "N.year, N.nanosecond, N.date(), N + pd.Timedelta(n)", engine, tmp_path, columns, {"pd": pd}
    )
    earlier = autograph(lambda x: x - pd.Timedelta(1), engine=engine, fallback="allow")
    try:
        wanted = repr(pd.Timestamp.min - pd.Timedelta(1))
    except Exception as error:
        with pytest.raises(type(error)):
            earlier(np.array(ends))
    else:
        assert repr(earlier(np.array(ends))[0]) == wanted


def test_a_remainder_overflows_as_in_pandas(engine):
    def rest(span):
        try:
            return span % pd.Timedelta(days=1000)
        except (OverflowError, ValueError):
            return None

    spans = [pd.Timedelta.min, pd.Timedelta.max, pd.Timedelta(-1)]
    got = autograph(rest, engine=engine, fallback="allow")(np.array(spans))
    assert got.tolist() == [*map(rest, spans)]


def test_the_clock_is_read_by_each_call():
    now = autograph(lambda x: pd.Timestamp("now"), fallback="allow")
    assert now([0])[0] < now([0])[0]
