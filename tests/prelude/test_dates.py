"""The calendar and the tables of zones, beside the real ones."""

import calendar
from datetime import UTC, date, datetime, timedelta
from fractions import Fraction
from zoneinfo import ZoneInfo

import numpy as np
import pytest

from autograph.prelude.dates import civil, zones

ALL_DAYS = np.arange(civil.FIRST_DAY, civil.LAST_DAY + 1)


def test_every_day_converts_both_ways():
    year, month, day = civil.date_of(ALL_DAYS)
    months = ALL_DAYS.astype("M8[D]").astype("M8[M]")
    assert ((year - 1970) * 12 + month - 1 == months.astype(int)).all()
    assert (day - 1 == ALL_DAYS - months.astype("M8[D]").astype(int)).all()
    assert (civil.days_of(year, month, day) == ALL_DAYS).all()


def test_weeks_and_lengths():
    for days in [*ALL_DAYS[:800].tolist(), *ALL_DAYS[::397].tolist(), *ALL_DAYS[-800:].tolist()]:
        real = date.fromordinal(days + civil.ORDINAL)
        assert civil.weekday(days) == real.weekday()
        assert civil.iso_date_of(days) == tuple(real.isocalendar())
        assert civil.iso_days_of(*real.isocalendar()) == days
        assert civil.day_of_year(days) == real.timetuple().tm_yday
        assert civil.is_leap(real.year) == calendar.isleap(real.year)
        assert (
            civil.month_length(real.year, real.month)
            == calendar.monthrange(real.year, real.month)[1]
        )


def test_nearest_rounds_half_to_even():
    for a in range(-30, 30):
        assert [civil.nearest(a, b) for b in range(1, 9)] == [
            round(Fraction(a, b)) for b in range(1, 9)
        ]


@pytest.mark.parametrize(
    "name",
    [
        "Europe/Dublin",
        "Pacific/Apia",
        "Australia/Lord_Howe",
        "Africa/Freetown",
        "Africa/Casablanca",
        "UTC",
    ],
)
def test_a_table_has_every_change_of_its_zone(name):
    found = zones.changes(zone := ZoneInfo(name))
    times = np.concatenate([found.at - 1, found.at, np.arange(zones.START, zones.STOP, 400_003)])
    offsets = found.offsets[found.at.searchsorted(times, "right")]
    for seconds, offset in zip(times.tolist(), offsets.tolist(), strict=True):
        utc = datetime(1970, 1, 1, tzinfo=UTC) + timedelta(seconds=seconds)
        assert utc.astimezone(zone).utcoffset().total_seconds() == offset
    for fold in (False, True):
        edges = found.on_wall(fold)
        for wall in np.concatenate([edges - 1, edges]).tolist():
            offset = found.offsets[edges.searchsorted(wall, "right")]
            assert offset == zones.offset_on_wall(zone, wall, fold)
