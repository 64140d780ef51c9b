"""Living in a Python process: signals, threads, forks and memory."""

import gc
import os
import platform
import signal
import subprocess
import sys
import threading
from concurrent.futures import ThreadPoolExecutor

import llvmlite.binding as llvm
import numpy as np
import pytest
from autograph_runtime.engines.llvm.target import Target
from autograph_runtime.engines.native import jit
from autograph_runtime.engines.native.host import Host
from autograph_runtime.engines.native.kernel import write_kernel
from autograph_runtime.execute.tile import Tile
from autograph_runtime.transforms.optimize import optimize
from engines.native.test_functions import (
    collatz,
    fibonacci,
    first_pair,
    generator,
    native,
    recursive,
    regimes,
    tables,
)

from autograph import Context, get_global_context, set_global_context


def endless_outer_loop(n):
    while n >= 0:
        n = collatz(n % 50 + 1)
    return n


@pytest.mark.parametrize(
    ("function", "endless"), [(collatz, 0), (endless_outer_loop, 5), (fibonacci, 90)]
)
@pytest.mark.parametrize("threads", [1, 2])
def test_ctrl_c(function, endless, threads):
    """The timer can only fire if the GIL is released."""
    vectorized = native(function, threads=threads)
    vectorized(np.array([-1 if endless == 5 else 1]))
    timer = threading.Timer(0.1, signal.raise_signal, [signal.SIGINT])
    with pytest.raises(KeyboardInterrupt):
        timer.start()
        vectorized(np.full(100_000, endless))
    timer.join()


def test_lanes_that_fill_memory_without_a_loop_poll(monkeypatch):
    def interrupt(tile):
        raise KeyboardInterrupt

    vectorized = native(lambda n: ([1] * n)[n // 2], threads=1)
    monkeypatch.setattr(Tile, "due", interrupt)
    with pytest.raises(KeyboardInterrupt):
        vectorized(np.full(2000, 100_000))


def test_ctrl_c_between_the_parts_of_a_module(monkeypatch):
    parts, prepare = [], jit.prepare

    def interrupted(source, *others):
        parts.append(source)
        if len(parts) == 3:
            signal.raise_signal(signal.SIGINT)
        return prepare(source, *others)

    vectorized = native(lambda n: first_pair(n)[0] + 1)
    monkeypatch.setattr(jit, "_PART_LINES", 100)
    monkeypatch.setattr(jit, "prepare", interrupted)
    with pytest.raises(KeyboardInterrupt):
        vectorized(np.arange(9))
    assert vectorized(np.arange(9)).tolist() == [first_pair(n)[0] + 1 for n in range(9)]


def test_exception_does_not_wait_for_a_later_endless_element():
    def f(n):
        return 1 // (collatz(n) - 111)

    with pytest.raises(ZeroDivisionError):
        native(f)(np.array([1, 2, 27, 3, *[0] * 100]))


def test_threads_share_a_program():
    vectorized, numbers = native(collatz), np.arange(1, 3000)
    with ThreadPoolExecutor(4) as pool:
        results = list(pool.map(lambda shift: vectorized(numbers + shift), range(8)))
    for shift, result in enumerate(results):
        assert result[::50].tolist() == [collatz(n + shift) for n in numbers[::50].tolist()]


@pytest.mark.skipif(not hasattr(os, "fork"), reason="needs fork")
@pytest.mark.filterwarnings("ignore:.*fork:DeprecationWarning")
def test_fork_while_another_thread_is_in_llvm():
    inside, numbers, before = threading.Event(), np.arange(1, 40), native(collatz)
    wanted = before(numbers).tolist()

    def occupy():
        with llvm.ffi.lib._lock:
            inside.set()
            threading.Event().wait(0.1)

    threading.Thread(target=occupy).start()
    inside.wait()
    if not (child := os.fork()):
        try:
            signal.alarm(60)
            fresh = native(lambda n: collatz(n) + 0)
            os._exit(not before(numbers).tolist() == fresh(numbers).tolist() == wanted)
        finally:
            os._exit(2)
    assert os.waitpid(child, 0)[1] == 0


def test_code_is_freed_with_its_program(monkeypatch):
    freed, free, before = [], jit._free, get_global_context()
    monkeypatch.setattr(jit, "_free", lambda *parts: freed.append(free(*parts)))
    set_global_context(Context())
    native(lambda n: n + 1)(np.arange(5))
    set_global_context(before)
    gc.collect()
    assert len(freed) == 1


def test_llvmlite_is_not_imported_for_the_numpy_engine():
    script = "import autograph, sys; autograph.autograph(abs, engine='numpy')([1])"
    script += "; print('llvmlite' in sys.modules)"
    assert subprocess.check_output([sys.executable, "-c", script], text=True).strip() == "False"


def assembly(function, array, target):
    write_kernel(host := Host(optimize(native(function).graph(array), False), target))
    machine = jit.target_machine(target)
    with llvm.create_context() as context:
        with jit.prepare(str(host.module), machine, context) as module:
            return machine.emit_assembly(module)


@pytest.mark.skipif(platform.machine() != "x86_64", reason="needs LLVM's x86 back end")
@pytest.mark.parametrize("function", [collatz, first_pair, regimes, tables, recursive, generator])
def test_compiles_for_avx512(function):
    features = frozenset("avx avx2 fma avx512f avx512dq avx512vl".split())
    target = Target(jit.host().triple, "skylake-avx512", features, 8)
    assert "%zmm" in assembly(function, np.arange(1, 9), target)


@pytest.mark.parametrize("width", [1, 2])
def test_arm_compares_zeros_where_its_minimum_would_put_them_in_order(width):
    llvm.initialize_all_targets()
    llvm.initialize_all_asmprinters()
    try:
        llvm.Target.from_triple(triple := "aarch64-unknown-linux-gnu")
    except RuntimeError:
        pytest.skip("needs LLVM's AArch64 back end")
    target = Target(triple, "generic", frozenset(), width)
    code = assembly(lambda x: (min(0.0, x), max(-0.0, x)), np.zeros(3), target)
    assert "fcm" in code and "fmin" not in code and "fmax" not in code
