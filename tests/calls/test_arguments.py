"""What counts as an array, and what the function sees of each element."""

import datetime as dt
import enum
import time
import tracemalloc

import numpy as np
import pytest
from autograph_runtime.execute.elements import Elements
from calls.support import assert_array

from autograph import FallbackError, autograph


@autograph
def add(a, b):
    return a + b


@autograph
def same(x):
    return x


class Unit(enum.Enum):
    METRE = 1
    FOOT = 2


def test_arrays_broadcast(tiling):
    a, b = np.arange(24).reshape(2, 1, 3, 4), np.arange(10.0).reshape(2, 5, 1, 1)
    assert_array(add(a, b), a + b, float)


def test_shapes_that_do_not_broadcast_are_named():
    with pytest.raises(ValueError, match=r"\(2,\), \(3,\) cannot be broadcast"):
        add(np.ones(2), np.ones(3))


def test_every_run_of_a_strided_array_is_read_in_c_order():
    array = np.arange(60).reshape(3, 4, 5).transpose(2, 0, 1)[::-1]
    elements, flat = Elements(array, array.shape), array.ravel()
    for start in range(60):
        for stop in range(start + 1, 61):
            assert (elements.take(slice(start, stop)) == flat[start:stop]).all()


@pytest.mark.parametrize("dtype", ["u1", "i1", "u4", "u8", ">i4", ">i8", "f2", "f4", ">f8", "c8"])
def test_elements_act_as_python_numbers(dtype, tiling):
    array = np.array([100, 3, 127, 0, 77], dtype)
    assert add(array, array).tolist() == [x + x for x in array.tolist()]


def test_float32_is_widened_exactly():
    assert add(np.array([0.1], "f4"), 0.1)[0] == float(np.float32(0.1)) + 0.1


def test_numpy_scalars_are_passed_as_items():
    assert_array(add(np.array([200], "u1"), np.uint8(200)), [400], int)
    assert repr(add(np.uint8(200), np.uint8(200))) == "400"


def test_a_zero_dimensional_array_is_an_array():
    assert_array(add(np.array(1), 2), 3, int)


def test_odd_memory_is_read_and_never_written(tmp_path, tiling):
    values = np.arange(12.0)
    values.tofile(tmp_path / "values")
    mapped = np.memmap(tmp_path / "values", float, "r")
    unaligned = np.frombuffer(b"\0" + values.tobytes(), float, offset=1)
    for array in mapped, unaligned, values[::-2], np.asfortranarray(values.reshape(3, 4)):
        before = array.tolist()
        result = same(array)
        assert result.tolist() == array.tolist() == before
        assert not np.shares_memory(result, array)


def test_lists_are_arrays_when_nothing_else_is():
    assert_array(add([[1], [2]], [10, 20]), [[11, 21], [12, 22]], int)
    assert_array(add([np.uint8(200)], b=100), [300], int)


def test_a_list_keeps_the_classes_of_its_items():
    is_int = autograph(lambda x: isinstance(x, int))
    assert is_int([1, 2.5, "a"]).tolist() == [True, False, False]


def test_lists_beside_an_array_and_tuples_are_passed_whole():
    pick = autograph(lambda table, i: table[i])
    assert_array(pick([5, 6, 7], np.array([2, 0])), [7, 5], int)
    assert_array(pick((5, 6, 7), [2, 0]), [7, 5], int)
    assert add((1,), (2,)) == (1, 2)


def test_without_arrays_the_original_is_called(traces):
    assert add("a", b="b") == "ab"
    assert not traces


@pytest.mark.parametrize("replayed", [False, True])
def test_inner_calls_never_turn_lists_into_arrays(replayed):
    length = autograph(lambda items: len(items))

    @autograph(fallback="allow" if replayed else "error")
    def outer(x):
        if replayed:
            print(end="")
        return length([x, x, x])

    assert_array(outer([1, 2]), [3, 3], int)
    assert outer(1) == 3


def test_integers_beyond_int64_never_wrap(tiling):
    @autograph(fallback="allow")
    def last_digit(n):
        while n < 0:  # endless for an argument that had wrapped
            pass
        return n % 10

    for array in np.array([7, 2**64 - 1, 12, 3], "u8"), np.array([7, 2**64 - 1, 12, 3], object):
        assert_array(last_digit(array), [7, 5, 2, 3], int)
        assert last_digit.explain(array).replayed == 0
    assert last_digit.explain([7, 2**300]).replayed == 1
    with pytest.raises(FallbackError, match="too wide"):
        same([2**300])


def test_mixed_objects_keep_their_classes(tiling):
    items = [1, None, 2.5, True, "a", Unit.FOOT, None, 7]
    assert_array(same(np.array(items, object)), items, object)


@pytest.mark.parametrize("dtype", ["U9", object, np.dtypes.StringDType()])
@pytest.mark.parametrize("distinct", [3, 40])
def test_strings(dtype, distinct, tiling):
    words = [f"w{i % distinct}" for i in range(50)]
    shout = autograph(lambda word: word.upper() if word != "w1" else "")
    assert shout(np.array(words, dtype)).tolist() == list(map(shout.__wrapped__, words))


def test_enums_and_functions_per_element():
    metres = autograph(lambda x, unit: x * 0.3048 if unit is Unit.FOOT else x)
    assert metres([1.0, 1.0], [Unit.METRE, Unit.FOOT]).tolist() == [1.0, 0.3048]
    assert autograph(lambda f, x: f(x))([abs, round], [-1.25, 2.75]).tolist() == [1.25, 3]


@pytest.mark.parametrize(
    ("array", "item"),
    [
        (np.array(["2020-02"], "M8[M]"), dt.date(2020, 2, 1)),
        (np.array(["2020-02-03"], "M8[D]"), dt.date(2020, 2, 3)),
        (np.array(["2020-02-03T04"], "M8[s]"), dt.datetime(2020, 2, 3, 4)),
        (np.array(["2020-02-03T04"], "M8[ns]"), dt.datetime(2020, 2, 3, 4)),
        (np.array([-3000], "m8[ns]"), dt.timedelta(microseconds=-3)),
        (np.array(["NaT"], "M8[ns]"), None),
    ],
)
def test_times_are_pythons_whatever_the_unit(array, item):
    assert repr(same(array)[0]) == repr(same(array[0])) == repr(item)


@pytest.mark.parametrize("value", [(1, "M8[ns]"), (1, "m8[ns]"), (20000, "M8[Y]"), (1, "m8[M]")])
def test_a_time_that_python_cannot_hold_raises(value):
    with pytest.raises(ValueError, match="cannot hold"):
        same(np.array([value[0]], value[1]))


def test_memory_is_the_output_and_a_few_tiles():
    @autograph(threads=2)
    def clipped(a, b):
        return a * b if a > b else 2**60 % (b + 7) % 5

    a, b = np.linspace(0, 99, 4000, dtype=">f4")[:, None], np.arange(5000, dtype="u1")
    clipped(a[:2], b)
    tracemalloc.start()
    try:
        result = clipped(a, b)
        _, peak = tracemalloc.get_traced_memory()
    finally:
        tracemalloc.stop()
    assert result.dtype == float
    assert peak - result.nbytes < 64e6


@pytest.mark.parametrize(
    ("function", "items"),
    [
        (lambda xs: sum(xs), [[1, 2], [3]]),
        (lambda record: record["a"], [{"a": 1}, {"a": 2}]),
        (lambda pair: pair[0] + len(pair), [(1, 2), (3,)]),
        (lambda found: 1 in found, [{1}, {2}]),
        (lambda x: type(x) is list, [[1], (1,)]),
        (lambda x: x.__class__ is list, [[1], [2, 3]]),
        (lambda x: 1 if x else 0, [[], [1]]),
        (lambda x: x == [1], [[], [1]]),
        (lambda x: x is None, [[], None]),
    ],
)
def test_containers_as_elements(function, items):
    array, vectorized = np.fromiter(items, object), autograph(function, fallback="allow")
    assert vectorized(array).tolist() == list(map(function, items))
    assert "internal fault" not in str(vectorized.explain(array))


def test_tuples_with_hidden_fields_do_not_share_a_trace():
    fields = (2020, 1, 1, 0, 0, 0, 0, 1, 0)
    shifted = autograph(lambda x, when: x + when.tm_gmtoff, fallback="allow")
    for offset in 0, 60:
        assert shifted([0], time.struct_time((*fields, "zone", offset))).tolist() == [offset]


def test_a_record_of_a_structured_array_is_read_by_each_call():
    table = np.array([(1.0,)], [("rate", "f8")])
    record, scaled = table[0], autograph(lambda x, record: x * record[0])
    for rate in 2.0, 7.0:
        table["rate"] = rate
        assert scaled([1], record).tolist() == [rate]
