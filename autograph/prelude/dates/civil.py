"""The Gregorian calendar, on days since 1970.

Nothing here branches, so each function serves ints, arrays and symbols alike. The conversions are
those of Neri and Schneider, "Euclidean affine functions and their application to calendar
algorithms": their years begin in March, which puts the leap day last.
"""

from typing import Any

Int = Any  # an int, an array of them, or a symbol

FIRST_DAY, LAST_DAY = -719_162, 2_932_896  # of the years 1 and 9999
ORDINAL = 719_163  # of day 0
DAY = 86_400  # seconds

_FROM_MARCH = 719_468  # days from 1 March of the year 0 to day 0


def date_of(days: Int) -> tuple[Int, Int, Int]:
    """The year, month and day.

    >>> date_of(11_016)
    (2000, 2, 29)
    """
    quarters = 4 * (days + _FROM_MARCH) + 3
    century, in_century = quarters // 146_097, quarters % 146_097 | 3
    year, in_year = in_century // 1461, in_century % 1461 >> 2
    scaled, is_next_year = 2141 * in_year + 197_913, in_year >= 306
    month, day = scaled >> 16, (scaled & 0xFFFF) // 2141 + 1
    return 100 * century + year + is_next_year, month - 12 * is_next_year, day


def days_of(year: Int, month: Int, day: Int) -> Int:
    is_early = month < 3
    year, month = year - is_early, month + 12 * is_early
    century = year // 100
    before_year = (1461 * year >> 2) - century + (century >> 2)
    return before_year + (979 * month - 2919 >> 5) + day - (_FROM_MARCH + 1)


def is_leap(year: Int) -> Any:
    return (year & 3 == 0) & ((year % 25 != 0) | (year & 15 == 0))


def month_length(year: Int, month: Int) -> Int:
    return 30 + ((month ^ month >> 3) & 1) - (month == 2) * (2 - is_leap(year))


def weekday(days: Int) -> Int:
    """Monday is 0."""
    return (days + 3) % 7


def weekdays_before(days: Int) -> Int:
    """Of Monday to Friday, counted from the Monday before day 0."""
    in_week = weekday(days)
    return (days + 3) // 7 * 5 + in_week - (in_week == 6)


def day_of_year(days: Int) -> Int:
    return days - days_of(date_of(days)[0], 1, 0)


def iso_date_of(days: Int) -> tuple[Int, Int, Int]:
    """The ISO year, week and weekday. A week belongs to the year of its Thursday."""
    thursday = days - weekday(days) + 3
    return date_of(thursday)[0], (day_of_year(thursday) + 6) // 7, weekday(days) + 1


def iso_days_of(year: Int, week: Int, day: Int) -> Int:
    fourth = days_of(year, 1, 4)  # always in the first week
    return fourth - weekday(fourth) + 7 * week + day - 8


def nearest(numerator: Int, denominator: Int) -> Int:
    """The quotient rounded half to even, for a positive denominator."""
    quotient, rest = numerator // denominator, numerator % denominator
    return quotient + (rest + (quotient & 1) > denominator - rest)
