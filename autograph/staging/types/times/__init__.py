"""Dates, times and durations, as counts of ticks.

`forms.py` says how an operation is staged. pandas' classes are in `optional/pandas_tseries.py`.
"""

from datetime import date, datetime, time, timedelta

from autograph.staging.types.times import dates, datetimes, durations, parsing, printing, records

TYPES = [
    dates.Dates(date, printing.methods(date)),
    dates.TimesOfDay(time, printing.methods(time)),
    datetimes.Datetimes(datetime, printing.methods(datetime)),
    durations.Durations(timedelta),
    *records.TYPES,
]
OVERLOADS = dates.OVERLOADS | datetimes.OVERLOADS | durations.OVERLOADS | parsing.OVERLOADS
