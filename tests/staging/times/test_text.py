"""Dates to text and back, beside CPython."""

import random
from datetime import date, datetime, time

import numpy as np
import pytest
from autograph_runtime.errors import FallbackError
from staging.times.moments import ANY, COLUMNS, check, each_of

from autograph import autograph

PRINTED = """
d.isoformat(), str(t), t.isoformat(), f"{d} {c}", c.isoformat("minutes"), format(t)
z.isoformat(), str(h), i.isoformat(sep=" ", timespec="seconds"), g.isoformat("_", "microseconds")
d.strftime("%Y-%m-%d, %y %j %u %w %G-W%V 100%%"), f"{d:%D}", c.strftime("%I:%M %p")
t.strftime("%a %A %b %B %F %T.%f"), f"{z:%R}", t.strftime("%-m/%-d %-I %-j %U %W")
"""


@each_of(PRINTED)
def test_printing(expression, engine, tmp_path):
    check(expression, engine, tmp_path, allowed=["strftime", "isoformat"])


def test_other_layouts_call_python(engine, tmp_path):
    printed = 'z.strftime("%e %z %Z é"), d.strftime("%H"), c.strftime("%Y"), repr(t), str(s)'
    check(printed + ', t.isoformat(timespec="milliseconds")', engine, tmp_path, allowed=ANY)


def test_a_layout_that_reads_the_local_zone_replays():
    with pytest.raises(FallbackError):
        autograph(lambda t: t.strftime("%s"), fallback="error")(np.array([0], "M8[s]"))


def garbled(texts, seed):
    """Each text, and the same with a character or two changed."""
    draw, found = random.Random(seed), [*texts, ""]
    for text in texts * 6:
        for _ in range(draw.randint(1, 2)):
            at, new = draw.randrange(len(text)), draw.choice([*"00123699-/:. \tTtZ٣", "", ""])
            text = text[:at] + new + text[at + draw.randrange(2) :]
        found.append(text)
    return found


def assert_parses_alike(parse, texts, engine):
    def attempt(text):
        try:
            return parse(text)
        except ValueError:
            return None

    got = autograph(attempt, engine=engine, fallback="error")(np.array(texts, object)).tolist()
    for text, value in zip(texts, got, strict=True):
        assert repr(value) == repr(attempt(text)), text


LAYOUTS = """
%d/%m/%y %H:%M
%Y-%m-%d
%Y%m%d%H
%d %b %Y
%Y-%m-%dT%H:%M:%S.%f
%a, %B %d %Y %I:%M%p
%Y %z
%BT%Y
"""


@each_of(LAYOUTS, "layout")
def test_strptime(layout, engine):
    texts = [value.strftime(layout) for value in COLUMNS["i"]]
    assert_parses_alike(lambda text: datetime.strptime(text, layout), garbled(texts, 1), engine)


@pytest.mark.skipif(not hasattr(date, "strptime"), reason="added in Python 3.14")
@pytest.mark.parametrize("cls", [date, time])
def test_strptime_of_a_part(cls, engine):
    texts = garbled([f"{value:%d/%m/%y %H:%M}" for value in COLUMNS["t"]], 3)
    assert_parses_alike(lambda text: cls.strptime(text, "%d/%m/%y %H:%M"), texts, engine)


@pytest.mark.parametrize(("cls", "names"), [(date, "dt"), (datetime, "dtgi"), (time, "c")])
def test_fromisoformat(cls, names, engine):
    texts = [str(value).replace("+00:00", "Z") for name in names for value in COLUMNS[name][:50]]
    assert_parses_alike(lambda text: cls.fromisoformat(text), garbled(texts, 2), engine)


def test_usual_text_never_reaches_python(engine):
    def parse(text):
        try:
            return datetime.strptime(text, "%d/%m/%Y").date()
        except ValueError:
            return datetime.fromisoformat(text).date()

    days = [value for value in COLUMNS["d"] if value.year > 999]
    texts = [*map(str, days), *(f"{d.day}/{d.month}/{d.year}" for d in days)]
    vectorized = autograph(parse, engine=engine, fallback="error")
    assert vectorized(np.array(texts)).tolist() == days * 2
    assert not vectorized.explain(np.array(texts)).calls
