"""Text, lists, gaps and tables, as containers hand them over and get them back."""

import numpy as np
import pytest
from autograph_runtime.execute import columns
from autograph_runtime.execute.columns import (
    Coded,
    Lists,
    Nullable,
    Records,
    Text,
    Unfit,
    as_column,
)
from autograph_runtime.execute.columns.text import Strings, as_text, read_text
from autograph_runtime.execute.executable import TileMemory
from autograph_runtime.execute.tile import Tile
from autograph_runtime.ir.memory import LANE_WORDS

from autograph import autograph, do_not_convert
from autograph.status import innermost

WORDS = ["", "plain", "é", "\0", "a\0", "€uro", "", "😀 wide", "x" * 300, ""]
PLACES = [slice(0, 10), slice(2, 7), slice(1, 2), np.array([9, 3, 3, 7, 0]), np.array([1, 2, 5])]


def typed(function, *given, **options):
    call = autograph(function, **options)._call((np.zeros(1),) * len(given), {}, innermost())
    return call.evaluate(given, typed=True)


def listed(column):
    return list(column.items(slice(0, len(column))))


@pytest.mark.parametrize("where", PLACES)
@pytest.mark.parametrize("words", [WORDS, [w.replace("\0", "")[:4] for w in WORDS], [""] * 10])
@pytest.mark.parametrize("dtype", [None, object, "T", "U", ">U400"])
def test_text_goes_through_memory_unchanged(dtype, words, where):
    column = as_text(words) if dtype is None else Strings(np.array(words, dtype))
    expected = np.array(words, dtype or object)[where].tolist()
    memory = TileMemory(Tile(0, 0))
    back = read_text(*column.inputs(where, memory), memory)
    assert list(column.items(where)) == listed(back) == back.array().tolist() == expected


def test_lone_surrogates_come_back_as_objects():
    words, memory = ["\ud83d", "\ude00", "\ud83d\ude00"], TileMemory(Tile(0, 0))
    inputs = Strings(np.array(words, object)).inputs(slice(0, 3), memory)
    assert listed(read_text(*inputs, memory)) == words


@pytest.mark.parametrize("runs", [[b"a", b"\xff", b"b"], [b"a", b"\xc3", b"\xa9"]])
def test_invalid_utf8_raises_as_decoding_does(runs):
    text = Text(np.arange(4), np.frombuffer(b"".join(runs), np.uint8))
    with pytest.raises(UnicodeDecodeError):
        typed(lambda s: len(s), text, fallback="allow")


def test_an_element_that_is_too_long_is_unfit():
    words = ["a", "b" * (LANE_WORDS + 1), "c"]
    text = as_text(words)
    nested = Lists(np.array([0, 1, 1, 3]), text)
    for column, mask in [
        (text, [0, 1, 0]),
        (Strings(np.array(words, "T")), [0, 1, 0]),
        (nested, [0, 0, 1]),
    ]:
        with pytest.raises(Unfit) as raised:
            column.inputs(slice(0, 3), TileMemory(Tile(0, 0)))
        assert raised.value.mask.tolist() == mask
    assert typed(lambda s: len(s), text, fallback="allow").tolist() == [*map(len, words)]


def test_constant_strings_come_back_as_codes(tiling):
    result = typed(lambda n: "odd" if n % 2 else "even", np.arange(7))
    assert type(result) is Coded and listed(result) == ["even", "odd"] * 3 + ["even"]


@pytest.mark.parametrize("every", [99, 3, 1])
def test_text_beside_none_comes_back_in_buffers(tiling, every):
    def name(n):
        if n % every == every - 1:
            do_not_convert(int)()
        return None if n == 4 else "é" if n == 1 else f"n{n}"

    result = typed(name, np.arange(9), fallback="allow")
    assert type(result) is Nullable and type(result.values) is Text
    assert listed(result) == [*map(name, range(9))]


def test_a_record_or_none(tiling):
    def boxes(n):
        return {"full": n // 2, "kind": "box"} if n % 3 else None

    result = typed(boxes, np.arange(7))
    assert type(result.values) is Records and listed(result) == [*map(boxes, range(7))]


def test_gaps_are_skipped_or_passed(tiling):
    values, missing = np.arange(5), np.arange(5) % 2 == 1
    passed = typed(lambda n: -1 if n is None else n, Nullable(values, missing))
    assert passed.tolist() == [0, -1, 2, -1, 4]
    skipped = typed(lambda n: f"<{n}>", columns.Skipped(values, missing))
    assert skipped.array().tolist() == ["<0>", None, "<2>", None, "<4>"]
    masked = autograph(lambda n: -1 if n is np.ma.masked else n, missing="pass", fallback="allow")
    assert masked(np.ma.array(values, mask=missing)).tolist() == passed.tolist()


def test_lists_give_real_lists():
    lists = Lists(np.array([1, 3, 3, 4]), as_column(np.arange(5.0)))
    assert listed(lists) == [[1.0, 2.0], [], [3.0]]
    assert typed(lambda xs: sum(xs), lists, fallback="allow").tolist() == [3, 0, 3]
