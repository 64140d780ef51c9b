"""Options and their precedence, the caches, and the conditions that calls run under."""

import gc
import math
import multiprocessing
import os
import threading
import warnings
import weakref
from concurrent.futures import ThreadPoolExecutor

import numpy as np
import pytest
from autograph_runtime.execute import context, options
from calls.support import run_script

from autograph import (
    Context,
    ControlStatusCtx,
    Options,
    Status,
    autograph,
    get_global_context,
    set_global_context,
)
from autograph.calls.shelves import MOST_TRACES


def collatz(n):
    steps = 0
    while n != 1:
        n = n // 2 if n % 2 == 0 else 3 * n + 1
        steps += 1
    return steps


def test_defaults():
    o = Options()
    assert (o.fallback, o.engine, o.threads, o.errors) == ("warn", "auto", None, "raise")
    assert not o.strict_math and not o.progress


@pytest.mark.parametrize(
    ("given", "error", "message"),
    [
        ({"thread": 2}, TypeError, "unknown option 'thread'.*fallback, engine, threads.*signature"),
        ({"fallback": "never"}, ValueError, "'warn', 'allow', 'error'"),
        ({"threads": 0}, ValueError, "positive int"),
        ({"strict_math": 1}, ValueError, "False, True"),
    ],
)
@pytest.mark.parametrize("make", [Options, autograph])
def test_a_bad_option_raises_at_once(make, given, error, message):
    with pytest.raises(error, match=message):
        make(**given)


def test_a_missing_extra_says_what_to_install(monkeypatch):
    monkeypatch.setattr(options, "find_spec", lambda name: None)
    with pytest.raises(ImportError, match="pip install llvmlite"):
        autograph(engine="native")


def test_only_a_context_can_be_global():
    with pytest.raises(TypeError, match="must be a Context"):
        set_global_context(Options())


def test_decorator_wins_over_status_over_global():
    def masks(**options):
        return np.ma.isMA(autograph(lambda x: x, **options)([1]))

    set_global_context(replacement := Context(Options(errors="mask")))
    assert get_global_context() is replacement
    assert masks()
    with ControlStatusCtx(Status.ENABLED, Options(threads=1)):
        assert masks()
    with ControlStatusCtx(Status.ENABLED, Options(errors="raise")):
        assert not masks()
        assert masks(errors="mask")


def test_programs_belong_to_the_context(monkeypatch):
    programs, make_plan = weakref.WeakSet(), context.make_plan
    monkeypatch.setattr(context, "make_plan", lambda *a: programs.add(p := make_plan(*a)) or p)
    steps = autograph(collatz)
    steps([1]), steps([2])
    assert len(programs) == 1
    set_global_context(Context())
    gc.collect()
    assert not programs


def test_new_numbers_do_not_retrace_but_new_types_do(traces):
    scale = autograph(lambda x, k: x * k)
    assert [scale([2], k)[0] for k in (1, 2, 3)] == [2, 4, 6]
    assert len(traces) == 1
    assert [scale([2], k).dtype for k in (1.0, True)] == [float, int]


def test_a_number_that_the_trace_needs_is_specialised_on():
    size = autograph(lambda x, n: x + len([0] * n))
    assert [size([1], n)[0] for n in (2, 5, 2)] == [3, 6, 3]


def test_a_global_that_keeps_changing_stops_retracing(traces):
    rate = 0.0
    scaled = autograph(lambda x: x * rate)
    for rate in np.linspace(1, 2, 20).tolist():
        assert scaled([2.0])[0] == 2 * rate
    assert len(traces) <= 3


def test_the_cache_is_bounded(traces):
    tagged = autograph(lambda x, tag: x)
    for tag in [*range(MOST_TRACES + 1), MOST_TRACES, 0]:
        tagged([1], str(tag))
    assert len(traces) == MOST_TRACES + 2


def test_caches_keep_neither_functions_nor_arrays_alive():
    def make():
        return lambda table, i: table[i]

    lookup, table, index = autograph(make(), excluded={0}), np.arange(5.0), np.arange(3)
    result = lookup(table, index)
    freed_at_once = [weakref.ref(index), weakref.ref(result)]
    passed_whole, function = weakref.ref(table), weakref.ref(lookup.__wrapped__)
    del table, index, result
    assert [reference() for reference in freed_at_once] == [None, None]
    gc.collect()
    assert passed_whole() is None
    del lookup
    gc.collect()
    assert function() is None


def test_an_object_argument_is_traced_once(traces):
    lookup, table = autograph(lambda table, i: table[i]), [1.0, 2.0]
    gc.collect()
    for _ in range(3):
        lookup(table, np.arange(2))
        gc.collect(0)
    assert len(traces) == 1


def test_the_result_does_not_depend_on_the_threads(tiles):
    def wave(x):
        return math.sin(x) ** 2 if x > 1 else math.exp(x)

    x = np.linspace(-5, 5, 10_001)
    alone = autograph(wave, threads=1)(x)
    tiles(97)
    assert autograph(wave, threads=4)(x).tobytes() == alone.tobytes()


@pytest.mark.parametrize(
    "function",
    [
        lambda x, k: x * k,
        lambda x, k: {"both": (x, x), "sign": x > k},
        lambda x, k: [x + k, "label", None if x == 2 else 0],
        lambda x, k: 2**62 * int(x) + k,
        lambda x, k: x + len([0] * k),
    ],
)
def test_a_warm_small_call_gives_what_the_first_did(function):
    warm = autograph(function, fallback="allow")
    grid = np.arange(6, dtype=">i2").reshape(2, 3).T
    for x, k in [(grid % 2, 1), (grid, 2), (grid[0], 2), (np.array(3), 1), (grid * 0.5, 3)] * 2:
        assert repr(warm(x, k=k)) == repr(autograph(function, fallback="allow")(x, k=k))


def test_small_calls_start_no_threads():
    before = set(threading.enumerate())
    autograph(collatz, threads=8)(np.arange(1, 100))
    assert set(threading.enumerate()) <= before


def test_calls_from_many_threads(tiles):
    tiles(50)
    steps = autograph(collatz, threads=2)
    inputs = [
        np.arange(start, start + 200, dtype=dtype) for start in (1, 99) for dtype in "ild" * 2
    ]
    with ThreadPoolExecutor(6) as pool:
        for array, result in zip(inputs, pool.map(steps, inputs), strict=True):
            assert result.tolist() == list(map(collatz, array.tolist()))


@pytest.mark.skipif(not hasattr(os, "fork"), reason="needs fork")
@pytest.mark.filterwarnings("ignore:.*fork.*:DeprecationWarning", "ignore:.*fork.*:RuntimeWarning")
def test_calls_survive_fork(tiles):
    tiles(50)
    steps, n = autograph(collatz, threads=2), np.arange(1, 500)
    expected = steps(n)
    child = multiprocessing.get_context("fork").Process(
        target=lambda: np.testing.assert_array_equal(steps(n), expected), daemon=True
    )
    child.start()
    child.join(60)
    assert child.exitcode == 0


def test_numpys_error_settings_do_not_matter(tiling):
    guarded = autograph(lambda x: math.log(x) / x if x > 0 else x * 1e308)
    values = np.array([0, -9, 1, np.nan, np.inf], "f4")
    with np.errstate(all="raise"), warnings.catch_warnings(action="error"):
        assert repr(guarded(values).tolist()) == "[0.0, -inf, 0.0, nan, nan]"


def test_python_dash_o_drops_asserts(tmp_path):
    source = """
        from autograph import autograph

        @autograph(fallback="error")
        def f(x):
            assert x > 0
            return x

        print(f([-1]))
    """
    assert run_script(tmp_path, source, "-O", "-W", "error") == "[-1]"


@pytest.mark.skipif(os.name != "posix", reason="needs an interval timer")
def test_ctrl_c_stops_an_endless_loop_and_leaves_the_function_usable(tmp_path):
    source = """
        import signal
        import numpy as np
        from autograph import autograph

        signal.signal(signal.SIGALRM, signal.default_int_handler)

        @autograph(threads=2, fallback="error")
        def spin(x):
            while x > 0:
                x += 1.0
            return x

        for size in 3, 400_000:
            spin(np.zeros(size))
            signal.setitimer(signal.ITIMER_REAL, 0.2)
            try:
                spin(np.ones(size))
            except KeyboardInterrupt:
                print(spin(-np.ones(size)).sum())
    """
    assert run_script(tmp_path, source).split() == ["-3.0", "-400000.0"]


def test_import_loads_nothing_heavy(tmp_path):
    source = """
        import sys
        import autograph

        heavy = "pandas polars pyarrow scipy xarray dask tqdm llvmlite asyncio"
        print(sorted(set(heavy.split()) & set(sys.modules)))
        print(all(hasattr(autograph, name) for name in autograph.__all__))
    """
    assert run_script(tmp_path, source).split() == ["[]", "True"]
