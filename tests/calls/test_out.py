"""`out=`."""

import sys
import tracemalloc
import weakref
from contextvars import ContextVar
from types import ModuleType, SimpleNamespace

import numpy as np
import pytest
from calls.support import note_of

from autograph import autograph
from autograph.calls import out
from autograph.calls.reachable import reachable_arrays


@pytest.fixture(params=[None, 4], ids=["whole", "blocks"])
def blocks(request, monkeypatch):
    monkeypatch.setattr(out, "BLOCK", request.param or out.BLOCK)


def half(x):
    return x / 2


@pytest.mark.parametrize(
    "target",
    [np.zeros((3, 5), "f4"), np.zeros((5, 3)).T, np.zeros((3, 10))[:, ::2], np.zeros((3, 5), "O")],
)
def test_it_is_filled_and_returned(blocks, target):
    x = np.arange(15).reshape(3, 5)
    assert autograph(half)(x, out=target) is target
    assert target.tolist() == (x / 2).tolist()


def test_several_results_take_a_tuple(blocks):
    targets = np.zeros(9, "i1"), np.zeros(9, "U4")
    split = autograph(lambda n: {"n": n, "kind": "odd" if n % 2 else "even"})
    assert split(np.arange(9), out=targets) is targets
    assert (targets[0][7], targets[1][7]) == (7, "odd")


def test_rows(blocks):
    pair = autograph(lambda v: (v[1], v[0]), signature="(n)->(n)")
    x = np.arange(18.0).reshape(9, 2)
    assert pair(x, out=np.zeros((9, 2))).tolist() == x[:, ::-1].tolist()


@pytest.mark.parametrize(
    "views",
    [
        lambda a: (a, a),
        lambda a: (a[:-1], a[1:]),
        lambda a: (a[::-1], a),
        lambda a: (a[:1], a),
        lambda a: (a.reshape(4, 4).T, a.reshape(4, 4)),
    ],
)
def test_an_overlap_gives_what_a_copy_would(blocks, views):
    x, target = views(np.arange(1.0, 17))
    expected = np.broadcast_to(x / 2, target.shape).tolist()
    scaled = autograph(lambda x, zero: x / 2 + zero)
    assert scaled(x, np.zeros(target.shape), out=target).tolist() == expected


def test_an_excluded_argument_may_overlap(blocks):
    table = np.arange(30.0)
    reverse = autograph(lambda i, table: table[29 - i], excluded={"table"})
    assert reverse(np.arange(30), table, out=table).tolist() == [*range(29, -1, -1)]


def test_missing_elements_need_a_masked_array(blocks):
    inverse = autograph(lambda x: 1 / x, errors="mask")
    x = np.ma.array([1, 2, 4, 1, 1, 0, 8], mask=[0, 0, 0, 0, 1, 0, 0])
    assert inverse(x, out=np.ma.zeros(7)).tolist() == [1, 0.5, 0.25, 1, None, None, 0.125]
    with pytest.raises(ValueError, match="out must be a masked array"):
        inverse(x, out=np.zeros(7))


def test_an_exception_names_its_element(blocks):
    with pytest.raises(ZeroDivisionError) as raised:
        autograph(lambda n: 1 / (n - 9))(np.arange(12).reshape(2, 6), out=np.zeros((2, 6)))
    assert note_of(raised) == "at element (1, 3): n=9"


@pytest.mark.parametrize(
    ("target", "error", "message"),
    [
        (np.zeros(3, int), ValueError, "out asks for int64, which cannot hold the result 0.5"),
        (np.zeros(4), ValueError, r"out has shape \(4,\)"),
        (np.broadcast_to(0.0, 3), ValueError, "read-only"),
        ((np.zeros(3), np.zeros(3)), ValueError, "out declares 2 results"),
        ([0, 0, 0], TypeError, "out must be an ndarray"),
    ],
)
def test_a_bad_out_is_refused(target, error, message):
    with pytest.raises(error, match=message):
        autograph(half)(np.arange(3), out=target)


def test_a_function_that_takes_out_gets_it():
    assert autograph(lambda x, out: x + out)([1], out=2).tolist() == [3]
    assert autograph(lambda x, **more: x + more["out"])([1], out=2).tolist() == [3]
    assert autograph(half)([1], out=None).tolist() == [0.5]


def test_memory_does_not_grow_with_the_elements(tmp_path, monkeypatch):
    monkeypatch.setattr(out, "BLOCK", 1 << 16)
    x, y = (np.memmap(tmp_path / name, "f4", "w+", shape=4_000_000) for name in "xy")
    x[-1], halved = 3, autograph(half)
    halved(x[:9])
    tracemalloc.start()
    try:
        halved(x, out=y)
        halved(y, out=y)
        peak = tracemalloc.get_traced_memory()[1]
    finally:
        tracemalloc.stop()
    assert y[-1] == 0.75 and peak < 4e6


def module(name, **attributes):
    vars(made := ModuleType(name)).update(attributes)
    return made


def imported(holder):
    import some_grid

    return some_grid.heights


@pytest.mark.parametrize(
    ("hold", "find"),
    [
        (lambda a: SimpleNamespace(heights=a), lambda grid: grid.heights),
        (lambda a: [*range(5000), a], lambda items: items[-1]),
        (lambda a: [*([n] for n in range(5000)), [[a]]], lambda rows: rows[-1][0][0]),
        (lambda a: module("outer", inner=module("inner", heights=a)), lambda m: m.inner.heights),
        (lambda a: SimpleNamespace(data=module("data", heights=a)), lambda it: it.data.heights),
        (lambda a: None, imported),
    ],
    ids=["object", "long list", "many lists", "submodule", "held module", "import"],
)
def test_it_may_be_a_table_that_the_function_reads(blocks, hold, find, monkeypatch):
    def pair(at):
        return find(holder)[at - 1] + find(holder)[at]

    holder = hold(heights := np.arange(6.0))
    monkeypatch.setitem(sys.modules, "some_grid", module("some_grid", heights=heights))
    autograph(lambda at: pair(at))(np.arange(6), out=heights)
    assert heights.tolist() == [5, 1, 3, 5, 7, 9]


def test_replayed_elements_may_be_views_of_it(blocks):
    x = np.arange(7.0)
    windows = np.fromiter((x[at - 1 : at + 1] for at in range(1, 7)), object)
    autograph(lambda window: window[0] + window[1], fallback="allow")(windows, out=x[1:])
    assert x.tolist() == [0, 1, 3, 5, 7, 9, 11]


def test_arrays_are_found_by_every_literal_way(monkeypatch):
    table = np.ones(3)
    monkeypatch.setitem(sys.modules, "app", app := module("app"))
    monkeypatch.setitem(sys.modules, "app.data", data := module("app.data", heights=table))
    app.data = data
    (variable := ContextVar("heights")).set(table)
    space = {"__package__": "app.models", "sys": sys, "all_heights": table}
    roots = [variable, weakref.ref(data)]
    for body in (
        "from ..data import heights",
        "from .. import data",
        "sys.modules['app.data']",
        "globals()['all_heights']",
    ):
        exec(f"def f(): {body}", space)
        roots.append(space["f"])
    for root in roots:
        assert any(found is table for found in reachable_arrays(root, 1000))
    assert reachable_arrays([weakref.proxy(data)], 1000) is None


def test_calling_a_vectorized_function_leaves_little_to_search():
    (inner := autograph(half))(np.arange(3))
    assert reachable_arrays(lambda x: inner(x), 4096) is not None


def test_the_search_for_overlaps_runs_no_code_of_the_objects():
    class Lazy:
        def __getattribute__(self, name):
            raise AssertionError(name)

    [found] = reachable_arrays([Lazy(), table := np.ones(3)], 1000)
    assert found is table


def test_small_calls_that_repeat_are_checked_as_the_first_is():
    scaled, x = autograph(lambda x, k: k * x), np.arange(3.0)
    for k in (1.0, 2.0, 3.0):
        assert scaled(x, out=(target := np.empty(3)), k=k) is target
        assert target.tolist() == (k * x).tolist()
    with pytest.raises(ValueError, match="cannot hold"):
        scaled(x, out=np.empty(3, int), k=0.5)
    with pytest.raises(ValueError, match="shape"):
        scaled(x, out=np.empty((2, 3)), k=0.5)
    with pytest.raises(ValueError, match="read-only"):
        scaled(x, out=np.broadcast_to(0.0, 3), k=0.5)
