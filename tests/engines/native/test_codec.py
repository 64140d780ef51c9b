"""The compiled codec beside CPython's."""

import random
import sys

import numpy as np
import pytest
from autograph_runtime.engines.arena import Arena
from autograph_runtime.engines.native.codec import CompiledCodec
from autograph_runtime.ir.kinds import INT_MAX, INT_MIN
from autograph_runtime.ir.memory import LANE_WORDS

EDGES = "\0\x7f\x80\u07ff\u0800\ud7ff\ue000\uffff\U00010000\U0010ffff"


def some_strings(seed):
    draw = random.Random(seed)
    alphabet = draw.choice(["ab", "ab" * 40 + EDGES, EDGES])
    longest, count = draw.choice([0, 3, 40, 300]), draw.choice([0, 1, 50])
    return ["".join(draw.choices(alphabet, k=draw.randint(0, longest))) for _ in range(count)]


def runs_of(pieces):
    lengths = np.array([*map(len, pieces)], int)
    return np.frombuffer(b"".join(pieces), np.uint8), lengths.cumsum() - lengths, lengths


def test_every_way_in_meets_every_way_out():
    for seed in range(150):
        strings, codec = some_strings(seed), CompiledCodec(Arena())
        encoded = [string.encode() for string in strings]
        for spans in (
            codec.from_utf8(*runs_of(encoded)),
            codec.from_objects(np.array(strings[::-1], object)[::-1]),
            codec.from_utf8(*codec.unpacked(np.array(strings, "T").repeat(2)[::2])),
        ):
            assert codec.to_objects(*spans).tolist() == strings
            offsets, data = codec.to_utf8(*spans)
            assert data.tobytes() == b"".join(encoded)
            packed = np.full(len(strings), "what was there before", np.dtypes.StringDType())
            codec.pack(data, offsets[:-1], np.diff(offsets), packed)
            assert packed.tolist() == strings


def test_it_refuses_the_bytes_that_cpython_does():
    draw, codec = random.Random(0), CompiledCodec(Arena())
    edges = b"a\x7f\x80\x8f\x90\x9f\xa0\xbf\xc0\xc1\xc2\xdf\xe0\xe1\xed\xef\xf0\xf4\xf5\xf8\xff"
    for _ in range(4000):
        piece = bytes([draw.choice(edges), *draw.choices(edges[:9], k=draw.randint(0, 3))])
        data, starts, lengths = runs_of([piece, b"\x80" * draw.choice([0, 20])])
        spans = codec.from_utf8(data, starts[:1], lengths[:1])
        is_valid = piece.decode(errors="ignore").encode() == piece
        assert (spans is not None) == is_valid, piece
        assert not is_valid or codec.to_objects(*spans).tolist() == [piece.decode()]


def test_surrogates_go_only_through_objects():
    strings, codec = ["\ud83d\ude00", "a" * 20 + "\udfff"], CompiledCodec(Arena())
    spans = codec.from_objects(np.array(strings, object))
    assert codec.to_utf8(*spans) is None
    assert codec.to_objects(*spans).tolist() == strings


def test_a_string_that_is_too_long_is_only_measured():
    strings, codec = ["a", "b" * (LANE_WORDS + 1), "c"], CompiledCodec(arena := Arena())
    addresses, lengths = codec.from_objects(np.array(strings, object))
    assert lengths.tolist() == [*map(len, strings)] and arena.used == 3
    assert codec.to_objects(addresses[::2], lengths[::2]).tolist() == ["a", "c"]


def test_nothing_outside_the_source_is_read():
    fenced = np.frombuffer(b"!" * 40 + b"a" * 40 + b"!" * 40, np.uint8)
    starts, codec = np.array([-5, 30, 39, 41, INT_MAX, INT_MIN, 0]), CompiledCodec(Arena())
    spans = codec.from_utf8(fenced[40:80], starts, np.array([20] * 6 + [-1]))
    assert set("".join(codec.to_objects(*spans))) == {"a"}


def test_references_are_counted():
    codec = CompiledCodec(Arena())
    [string] = codec.to_objects(*codec.from_objects(np.array(["some text"], object)))
    other = "".join(["some", " text"])
    assert sys.getrefcount(string) == sys.getrefcount(other)
    with pytest.raises(TypeError):
        codec.from_objects(np.array(["a", 1], object))
