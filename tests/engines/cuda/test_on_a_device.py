"""The CUDA engine on a real GPU."""

import _thread
import math
import threading

import numpy as np
import pytest
from autograph_runtime.engines import cuda
from autograph_runtime.engines.cuda import kernel
from autograph_runtime.execute import sweep
from autograph_runtime.execute.forms import leaves
from engines.cuda.functions import (
    CALLS,
    EXACT,
    FLOATS,
    INTS,
    assert_runs_on,
    collatz,
    ladder,
    raising,
    walk,
)
from fuzz.reference import load
from staging.compare import assert_matches_python

from autograph import autograph, streams

if obstacle := cuda.ENGINE.obstacle():
    pytest.skip(f"the CUDA engine cannot run: {obstacle}", allow_module_level=True)

cupy = pytest.importorskip("cupy")


@pytest.fixture
def copied(monkeypatch):
    """A list of the arrays that were copied whole to the host."""
    from autograph.containers import devices

    arrays, copy = [], devices._copied
    monkeypatch.setattr(devices, "_copied", lambda array: arrays.append(array) or copy(array))
    return arrays


@pytest.mark.parametrize("tile", [None, 64])
@pytest.mark.parametrize("function", EXACT)
def test_host_arrays(function, tile, monkeypatch):
    monkeypatch.setattr(sweep, "_forced_tile_size", tile)
    assert_matches_python(function, INTS, FLOATS, engine="cuda")


def test_host_arrays_may_be_larger_than_the_memory_of_the_device():
    pool, n = cupy.cuda.MemoryPool(), np.arange(40_000_000)
    pool.set_limit(size=n.nbytes // 2)
    vectorized = autograph(ladder, engine="cuda", fallback="error", threads=2)
    cupy.cuda.set_allocator(pool.malloc)
    try:
        got = vectorized(n, -2.0)
    finally:
        cupy.cuda.set_allocator(cupy.get_default_memory_pool().malloc)
    assert pool.total_bytes() and (got == n + 2.0 * 1.1).all()


@pytest.mark.parametrize("call", CALLS)
def test_streams_rows_and_derivatives(call):
    assert_runs_on("cuda", call)


def test_streams_beside_a_device_array():
    got = autograph(walk, fallback="error")(cupy.asarray(abs(INTS)), streams(7, len(INTS)))
    assert type(got) is cupy.ndarray
    assert got.tolist() == [*map(walk, abs(INTS).tolist(), streams(7, len(INTS)))]


def test_auto_leaves_host_arrays_on_the_host():
    assert autograph(ladder).explain(INTS, FLOATS).engine == "native"
    assert autograph(ladder).explain(cupy.asarray(INTS), 0.5).engine == "cuda"


@pytest.mark.parametrize("function", [f for f in EXACT if f is not raising])
def test_device_arrays_stay_there(function, copied):
    vectorized = autograph(function, fallback="allow")
    wanted = autograph(function, engine="numpy", fallback="allow")(INTS, FLOATS.clip(-99, 99))
    got = vectorized(cupy.asarray(INTS), cupy.asarray(FLOATS.clip(-99, 99)))
    assert type(got) is (cupy.ndarray if type(wanted) is np.ndarray else type(wanted))
    for (_, mine), (_, theirs) in zip(leaves(got), leaves(wanted), strict=True):
        assert repr(mine.get().tolist()) == repr(theirs.tolist())
    assert not copied


def test_tensors_broadcast_and_come_back_as_tensors(copied):
    torch = pytest.importorskip("torch")
    n = torch.arange(6, dtype=torch.int8, device="cuda").reshape(3, 2).T
    got = autograph(ladder, fallback="error")(n, cupy.array([0.1, -2, 7], np.float32))
    wanted = autograph(ladder, engine="numpy")(n.cpu().numpy(), np.float32([0.1, -2, 7]))
    assert got.is_cuda and got.tolist() == wanted.tolist() and not copied


@pytest.mark.parametrize("dtype", [np.float16, np.float32, np.float64])
def test_subnormal_numbers_are_kept(dtype, copied):
    tiny = np.finfo(dtype).smallest_subnormal * np.arange(-4, 5, dtype=dtype)
    got = autograph(lambda x: x * 3.0, fallback="error")(cupy.asarray(tiny)[::2])
    assert got.tolist() == [x * 3.0 for x in tiny[::2].tolist()] and not copied


def test_tensors_that_dlpack_cannot_describe():
    torch = pytest.importorskip("torch")
    z = torch.tensor([1 + 2j, 3 - 0.1j], device="cuda")
    for tensor in z.conj().imag, z.conj(), z.imag.bfloat16():
        assert autograph(lambda x: x * 2)(tensor).tolist() == [x * 2 for x in tensor.tolist()]


def test_what_is_no_array_of_the_call_is_passed_whole():
    torch = pytest.importorskip("torch")
    weighted = autograph(lambda x, weights: x * float(weights.sum()), fallback="allow")
    assert weighted(np.arange(3), cupy.ones(5)).tolist() == [0, 5, 10]
    leaf = torch.ones(3, device="cuda", requires_grad=True)
    assert autograph(lambda x: 2 * x)(leaf).requires_grad


def test_out_is_written():
    out = np.zeros(3)
    assert autograph(ladder)(cupy.arange(3), 1.0, out=out) is out
    assert out.tolist() == [ladder(n, 1.0) for n in range(3)]


def test_lanes_that_overflow_finish_on_the_host_alone(copied):
    n = np.array([27, 2**62 + 1, 7, 2**63 - 1])
    got = autograph(collatz, fallback="allow")(cupy.asarray(n), 0.0)
    assert got.tolist() == [collatz(k, 0.0) for k in n.tolist()] and not copied


def test_an_exception_names_its_element():
    with pytest.raises(ZeroDivisionError) as raised:
        autograph(raising)(cupy.arange(1000), 0.0)
    assert "element 9" in raised.value.__notes__[0]


def test_effects_happen_once_and_are_seen_by_later_elements():
    seen = [0]

    def f(n):
        if n % 4 == 1:
            seen.append(n)
        return seen[-1]

    assert autograph(f, fallback="allow")(cupy.arange(7)).tolist() == [0, 1, 1, 1, 1, 5, 5]
    assert seen == [0, 1, 5]


def test_results_that_the_device_cannot_hold_are_numpy_arrays():
    got = autograph(lambda n: "odd" if n % 2 else "even")(cupy.arange(2))
    assert type(got) is np.ndarray and got.tolist() == ["even", "odd"]


def endless(n):
    assert n != 0
    while n:
        n = n % 5 + 1
    return n


@pytest.mark.parametrize("array", [np.arange, lambda n: cupy.arange(n)], ids=["host", "device"])
def test_endless_loops_give_way_to_an_earlier_exception(array):
    with pytest.raises(AssertionError):
        autograph(endless, engine="cuda")(array(5_000_000))


@pytest.mark.parametrize("array", [np.arange, lambda n: cupy.arange(n)], ids=["host", "device"])
def test_endless_loops_give_way_to_ctrl_c(array):
    vectorized = autograph(endless, engine="cuda")
    threading.Timer(2, _thread.interrupt_main).start()
    with pytest.raises(KeyboardInterrupt):
        vectorized(array(5_000_000) + 1)
    cupy.cuda.Device().synchronize()  # which returns only if no kernel is left running


@pytest.mark.parametrize("name", sorted(kernel._CLOSE))
def test_libdevice_is_within_the_allowance(name):
    draw, real = np.random.default_rng(0), getattr(math, name)
    arity = 2 if name in ("pow", "hypot", "atan2") else 1
    names = ", ".join("xy"[:arity])
    f = load(f"import math\ndef f({names}):\n    return math.{name}({names})\n", f"<{name}>")
    scales = 10.0 ** draw.choice([-8, -1, 0, 0, 0, 1, 2, 9], (arity, 100_000))
    args = draw.uniform(-2, 2, scales.shape) * scales
    vectorized = autograph(f, engine="cuda", errors="mask", fallback="allow")
    got = vectorized(*args)
    wanted = np.array([real(*row) for row in args.T[~got.mask].tolist()])
    assert (abs(got.compressed() - wanted) <= 4 * np.spacing(abs(wanted))).all()
    assert len(wanted) > 10_000 and vectorized.explain(*args).engine == "cuda"
