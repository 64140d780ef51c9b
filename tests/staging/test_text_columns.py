"""Strings on their way in and out of every kind of column, bad ones among them."""

import random

import numpy as np
import pytest
from autograph_runtime.execute.columns import ragged
from autograph_runtime.execute.columns import text as columns
from engines.running import ENGINES

from autograph import autograph

ODD = ["", " ", "a\0b", "\0x", "naïve", "日本語", "😀", "Straße", "x" * 300]
WORDS = [*ODD, *(f" word {i} " for i in range(200)), *ODD]
ASCII = [word for word in WORDS if word.isascii() and "\0" not in word and len(word) < 99]


def pandas(dtype):
    def make(words):
        pytest.importorskip("pyarrow")
        return pytest.importorskip("pandas").Series(words, dtype=dtype)

    return make


def arrow(kind):
    def make(words):
        pa = pytest.importorskip("pyarrow")
        halves = [["cut off", *words[:50]], words[50:]]
        return pa.chunked_array(halves, getattr(pa, kind)())[1:]

    return make


WITHOUT_OBJECTS = {
    "U": np.array,
    "StringDType": lambda words: np.array(words, np.dtypes.StringDType()),
    "pandas": pandas("string[pyarrow]"),
    "Polars": lambda words: pytest.importorskip("polars").Series(words),
    **{kind: arrow(kind) for kind in ("string", "large_string", "string_view")},
}
COLUMNS = {
    **WITHOUT_OBJECTS,
    "objects": lambda words: np.array(words, object),
    "pandas objects": pandas(object),
    "categories": pandas("category"),
}


def listed(column):
    method = next(m for m in ("to_pylist", "to_list", "tolist") if hasattr(column, m))
    return getattr(column, method)()


def shout(s):
    return s.strip() if len(s) % 3 else s + "!"


SHOUT = {e: autograph(shout, engine=e, fallback="error") for e in ENGINES}


@pytest.mark.parametrize("words", [WORDS, ASCII], ids=["any", "ASCII"])
@pytest.mark.parametrize("make", COLUMNS.values(), ids=COLUMNS)
def test_there_and_back(make, words, engine):
    assert listed(SHOUT[engine](make(words))) == [*map(shout, words)]


@pytest.mark.parametrize("make", WITHOUT_OBJECTS.values(), ids=WITHOUT_OBJECTS)
def test_no_element_becomes_an_object(make, engine, monkeypatch):
    column, f = make(ASCII), SHOUT[engine]
    for owner, name in (columns.Text, "items"), (columns, "_separated"), (columns, "decode"):
        monkeypatch.setattr(owner, name, None)
    result = f(column)
    monkeypatch.undo()
    assert listed(result) == [*map(shout, ASCII)]


@pytest.mark.parametrize("make", COLUMNS.values(), ids=COLUMNS)
def test_few_distinct_strings_are_constants(make):
    f = autograph(lambda s: {"KG": 1.0, "LB": 0.5}[s.strip().upper()], fallback="error")
    column = make([" kg", "Lb ", "lb"] * 2000)
    assert listed(f(column)) == [1.0, 0.5, 0.5] * 2000
    assert not f.explain(column).calls
    assert not any(op.type in ("While", "Load") for op in f.graph(column).operations)


def test_final_nuls_and_lone_surrogates_come_back(engine):
    for odd in "a\0\0", "\ud800":
        words = [odd, *ASCII]
        assert SHOUT[engine](np.array(words, object)).tolist() == [*map(shout, words)]


@pytest.mark.parametrize("faults", [[b"\xff"], [b"\xed\xa0\x80"], [b"\xc3", b"\xa9"]])
def test_invalid_utf8_raises_what_reading_it_does(faults, engine):
    pa = pytest.importorskip("pyarrow")
    column = pa.array([*(word.encode() for word in ASCII), *faults]).view(pa.string())
    with pytest.raises(UnicodeDecodeError):
        column.to_pylist()
    with pytest.raises(UnicodeDecodeError):
        autograph(shout, engine=engine)(column)


@pytest.mark.parametrize("kind", ["objects", "StringDType", "large_string"])
def test_only_a_huge_string_among_short_ones_replays(kind, engine):
    words = [*map(str, range(200)), "1" * 5_000_000]
    count = autograph(lambda s: s.count("1"), engine=engine, fallback="allow")
    column = COLUMNS[kind](words)
    assert count.explain(column).replayed == 1
    assert listed(count(column)) == [word.count("1") for word in words]


def test_runs_are_gathered_however_they_lie():
    draw = random.Random(0)
    for _ in range(200):
        count, longest, gaps = (
            draw.choice([0, 1, 300]),
            draw.choice([0, 3, 400]),
            draw.random() ** 8,
        )
        lengths = np.array([draw.randint(0, longest) for _ in range(count)], int)
        starts = ragged.offsets_of(lengths)[:-1]
        starts[[draw.random() < gaps for _ in range(count)]] = 0
        items = np.arange(lengths.sum()).astype(draw.choice([np.uint8, np.uint32, np.int64]))
        found, offsets = ragged.gathered(items, starts, lengths)
        places, wanted = ragged.joined(starts, lengths)
        assert np.array_equal(found, items[places]) and np.array_equal(offsets, wanted)
