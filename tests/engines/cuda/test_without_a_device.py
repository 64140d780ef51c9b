"""The code that each thread runs, compiled for the CPU, and the PTX that is made of it."""

import ctypes
import re
import struct
import subprocess

import numpy as np
import pytest
from autograph_runtime.engines import Engine, cuda, registry
from autograph_runtime.engines.cuda.kernel import Kernel
from autograph_runtime.engines.cuda.program import CudaProgram
from autograph_runtime.engines.llvm.tables import readable
from autograph_runtime.transforms.optimize import optimize
from engines.cuda.functions import (
    CALLS,
    EXACT,
    FLOATS,
    INTS,
    assert_runs_on,
    inexact,
    ladder,
    signs,
)
from fuzz.cases import numbered_case
from fuzz.compare import check
from staging.compare import assert_matches_python

from autograph import AutographError, autograph

llvm = pytest.importorskip("llvmlite.binding")

TYPES = {"ptr": ctypes.c_void_p, "i64": ctypes.c_int64, "double": ctypes.c_double}


class OnCpu:
    """Stands in for the device: it calls the kernel for each lane, last first."""

    def __init__(self, kernel):
        llvm.initialize_native_target()
        llvm.initialize_native_asmprinter()
        source = str(kernel.module).replace("@__nv_", "@")
        machine = llvm.Target.from_default_triple().create_target_machine(jit=True)
        self.code = llvm.create_mcjit_compiler(llvm.parse_assembly(source), machine)
        self.code.finalize_object()
        signature = ctypes.CFUNCTYPE(None, *map(TYPES.get, kernel.takes), ctypes.c_int64)
        self.lane, self.kernel = signature(self.code.get_function_address("lane")), kernel

    def run(self, inputs, outputs, size, rounds, waiting):
        given = [left := np.zeros(1 + size, np.int64), size, size, rounds]
        for value, mode, item in zip(self.kernel.inputs, self.kernel.modes, inputs, strict=True):
            given += [readable(item, value.kind), len(item)] if mode == "table" else [item]
        words = [a.ctypes.data if isinstance(a, np.ndarray) else a for a in (*given, *outputs)]
        for index in reversed(range(size)):
            self.lane(*words, index)
        return left[1 : 1 + left[0]]


@pytest.fixture
def compiled():
    """Registers the engine "one lane". Gives a list of the kernels that it has compiled."""
    made = []

    def compile_graph(graph):
        made.append(Kernel(graph))
        return CudaProgram(made[-1], OnCpu(made[-1]))

    registry.register(Engine("one lane", compile_graph, cuda.ENGINE.refusal))
    yield made
    registry.unregister("one lane")


@pytest.mark.parametrize("function", EXACT)
def test_a_lane_computes_what_cpython_does(compiled, function):
    assert_matches_python(function, INTS, FLOATS, engine="one lane")
    assert compiled


@pytest.mark.parametrize("call", CALLS)
def test_streams_rows_and_derivatives(compiled, call):
    assert_runs_on("one lane", call)


@pytest.mark.filterwarnings("ignore::SyntaxWarning")
def test_generated_programs(compiled):
    for number in range(60):
        check(numbered_case(1, number, ["one lane"]))
    assert len(compiled) > 30


def fibonacci(n):
    return n if n < 2 else fibonacci(n - 1) + fibonacci(n - 2)


@pytest.mark.parametrize(
    "function, reason",
    [(fibonacci, "recurses"), (lambda n: int((n + 1) ** (1 / 3)), "the host's own pow")],
)
def test_what_the_device_cannot_run_goes_to_the_native_engine(compiled, function, reason):
    vectorized = autograph(function, engine="one lane", fallback="error")
    assert vectorized(np.arange(9)).tolist() == [function(n) for n in range(9)]
    report = vectorized.explain(np.arange(9))
    assert reason in str(report) and report.engine == "native" and not compiled


def test_a_warm_call_goes_straight_to_the_kernel(compiled, monkeypatch):
    vectorized, x = autograph(ladder, engine="one lane", fallback="error"), FLOATS[:50]
    wanted = vectorized(INTS[:50], x).tolist()
    monkeypatch.delattr("autograph.calls.call.Call.run")
    assert vectorized(INTS[:50], x).tolist() == wanted


def test_a_long_kernel_is_refused(compiled, monkeypatch):
    monkeypatch.setattr("autograph_runtime.engines.cuda.kernel._MOST_LINES", 10)
    report = autograph(ladder, engine="one lane").explain(INTS, FLOATS)
    assert "over 10 lines" in str(report) and report.engine == "native"


def assembled(function, tmp_path, *args):
    pathfinder = pytest.importorskip("cuda.pathfinder")
    from autograph_runtime.engines.cuda.ptx import to_ptx

    source = to_ptx(Kernel(optimize(autograph(function).graph(*args), strict_math=False)))
    (tmp_path / "kernel.ptx").write_text(source)
    command = [pathfinder.find_nvidia_binary_utility("ptxas"), "-arch=sm_90", "kernel.ptx"]
    subprocess.run(command, cwd=tmp_path, check=True)
    return source


@pytest.mark.parametrize("function", EXACT)
def test_ptx_assembles(function, tmp_path):
    assert ".entry kernel" in assembled(function, tmp_path, INTS, FLOATS)


def test_libdevice_is_linked_in(tmp_path):
    assert ".extern" not in assembled(inexact, tmp_path, FLOATS)


def test_arithmetic_cannot_be_fused(tmp_path):
    source = assembled(ladder, tmp_path, INTS, FLOATS)
    assert "mul.rn.f64" in source and "add.rn.f64" in source
    assert not re.search(r"\b(fma|mad)\.\S*f64|\b(mul|add|sub)\.f64", source)


def test_zeros_are_compared_and_not_put_in_order(tmp_path):
    assert not re.search(r"\b(min|max)\.\S*f64", assembled(signs, tmp_path, INTS, FLOATS))


@pytest.mark.parametrize("room", [2, 4096])
def test_long_floats_are_in_constant_memory_while_there_is_room(room, tmp_path, monkeypatch):
    ptx = pytest.importorskip("autograph_runtime.engines.cuda.ptx")
    monkeypatch.setattr(ptx, "_BANK_SIZE", room)
    source = assembled(ladder, tmp_path, INTS, FLOATS)
    bank = re.search(r"bank\[\] = {(.*)}", source)[1].split(", ")
    floats = [struct.unpack(">d", bytes.fromhex(literal[2:]))[0] for literal in bank]
    assert len(floats) == min(room, 3) and {*map(abs, floats)} <= {1.1, 0.3, 0.7}


@pytest.mark.skipif(cuda.ENGINE.obstacle() is None, reason="there is a GPU")
def test_the_option_says_what_is_missing():
    with pytest.raises(AutographError, match="engine='cuda' cannot run here: it needs an NVIDIA"):
        autograph(ladder, engine="cuda")
