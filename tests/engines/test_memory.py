"""The memory operations on every engine: against the oracle, and against wild addresses."""

import numpy as np
import pytest
from autograph_runtime.engines import text
from autograph_runtime.engines.arena import Arena
from autograph_runtime.ir.kinds import INT_MAX, INT_MIN
from autograph_runtime.ir.memory import LANE_WORDS
from engines.building import Builder
from engines.random_graphs import column, random_case
from engines.running import RecordingTile, assert_matches_oracle, compiled, outcomes

STRINGS = ["", "plain", "a\0b\0", "\x1f", "straße", "\ud83d\ude00", "\U0010ffff", "x" * 300]


@pytest.mark.parametrize("first", range(0, 30, 10))
def test_random_graphs(first, engine, strategy):
    for seed in range(first, first + 10):
        graph, inputs = random_case(seed, memory=True)
        assert_matches_oracle(graph, *inputs, engine=engine, tile_sizes=(None, 7))


def test_overlapping_copies_and_fills_of_every_length(engine):
    b = Builder()
    size, shift = b.input(int), b.input(int)
    items = b.allocate(100)

    def number(go, i):
        b.write("Store", items, i, i)
        return [b.Less(i, 99), b.Add(i, 1)]

    def digest(go, i, total):
        return [b.Less(i, 99), b.Add(i, 1), b.WrapAdd(b.WrapMul(total, 31), b.load(items, i))]

    b.loop(number, True, 0)
    b.write("Copy", b.Add(items, b.Add(shift, 10)), b.Add(items, 10), size)
    b.write("Fill", b.Add(items, 60), b.FloorDiv(size, 2), shift)
    graph = b.finish(b.loop(digest, True, 0, 0)[2])
    sizes, shifts = np.meshgrid(np.arange(-2, 70), [-7, -1, 0, 1, 9])
    assert_matches_oracle(graph, sizes.ravel(), shifts.ravel(), engine=engine, tile_sizes=[None])


def test_finds_of_every_length(engine, strategy):
    b = Builder()
    size, wanted = b.input(int), b.input(int)
    items = b.data([*range(100), *range(100)])
    found = [b.add("Find", [items, size, word], [int]).outputs[0] for word in (wanted, 40)]
    own = b.add("Find", [b.Add(items, b.Abs(wanted)), size, 64], [int]).outputs
    sizes, words = np.meshgrid(np.arange(-2, 100), [-1, 0, 15, 16, 17, 47, 48, 99])
    graph = b.finish(*found, *own)
    assert_matches_oracle(graph, sizes.ravel(), words.ravel(), engine=engine, tile_sizes=[None, 99])


def test_a_lane_that_passes_its_share_bails_alone(engine, strategy):
    b = Builder()
    size = b.input(int)

    def turn(go, i):
        b.write("Store", b.allocate(size), 0, i)
        return [b.Less(i, 2), b.Add(i, 1)]

    graph = b.finish(b.loop(turn, True, 0)[1])
    sizes = np.array([3, -1, LANE_WORDS // 2, 5, LANE_WORDS + 1, INT_MAX, 1, INT_MIN])
    found = assert_matches_oracle(graph, sizes, engine=engine, tile_sizes=[None])
    assert [outcome == ("3",) for outcome in found] == [1, 0, 0, 1, 0, 0, 1, 0]


@pytest.mark.parametrize("operation", ["Load", "Store", "Copy to", "Copy from", "Fill", "Find"])
def test_wild_addresses_stay_inside_the_arena(operation, engine, strategy):
    b = Builder()
    wild, size = b.input(int), b.input(int)
    own = b.allocate(8)

    def turn(go, total):
        address = b.WrapAdd(own, wild)
        match operation:
            case "Load":
                total = b.load(own, wild)
            case "Store":
                b.write("Store", own, wild, 7)
            case "Copy to":
                b.write("Copy", address, own, size)
            case "Copy from":
                b.write("Copy", own, address, size)
            case "Fill":
                b.write("Fill", address, size, 7)
            case "Find":
                [total] = b.add("Find", [address, size, 7], [int]).outputs
        return [b.Less(size, -5), total]

    graph = b.finish(b.loop(turn, True, 0)[1])
    canary, room = 0x5EED5EED5EED, 1 << 18
    fenced = np.full(3 * room, canary)
    fenced[room:-room] = 0

    class Fenced(RecordingTile):
        def __init__(self, *arguments):
            super().__init__(*arguments)
            self.arena.words = fenced[room:-room]

    far = [-room - 9, -room // 2, -9, room - 20, room - 4, room, room + 9, INT_MAX, INT_MIN, 2**61]
    offsets, sizes = np.meshgrid(far, [1, 5, 16, 40, room + 1, INT_MAX])
    inputs = [offsets.ravel(), sizes.ravel()]
    found = outcomes(compiled(graph, engine), graph, inputs, tile_class=Fenced)
    assert (str(canary),) not in found and canary not in fenced[room:-room]
    assert (fenced[:room] == canary).all() and (fenced[-room:] == canary).all()


def test_text_goes_to_python_and_back(engine, strategy):
    b = Builder()

    def turn(go, string, turns):
        address, length = b.add("Encode", [string], [int, int]).outputs
        tail = b.add(
            "Decode", [b.Add(address, b.Min(length, 1)), b.Max(b.Sub(length, 1), 0)], [str]
        )
        return [b.Less(turns, 1), *b.mapped(str.upper, tail.outputs, str), b.Add(turns, 1)]

    graph = b.finish(b.loop(turn, True, b.input(str), 0)[1])
    found = assert_matches_oracle(graph, column(STRINGS, str), engine=engine)
    assert found == [(repr(s[1:].upper()[1:].upper()),) for s in STRINGS]


@pytest.mark.parametrize("strings", [STRINGS, STRINGS[:3], [""], []])
def test_encoding_and_decoding_keep_every_code_point(strings):
    arena, lengths = Arena(), text.lengths_of(strings)
    addresses = text.encode(arena, strings, lengths)
    assert text.decode(arena.words, addresses, lengths) == strings
