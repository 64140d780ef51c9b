"""LLVM IR to machine code in this process. The only module that touches llvmlite."""

import ctypes
import functools
import os
import weakref
from collections.abc import Callable
from typing import Any

import llvmlite.binding as llvm

from autograph_runtime.engines.llvm.assembly import Module
from autograph_runtime.engines.llvm.target import Target, natural_width

IS_RECENT = llvm.llvm_version_info[0] >= 18  # earlier ones have no `splat`

_PART_LINES = 5000

_forced_width: int | None = None  # for tests

if hasattr(os, "register_at_fork"):
    # Every call into LLVM holds this lock. A child must not inherit it from another thread.
    _lock = llvm.ffi.lib._lock
    os.register_at_fork(
        before=_lock.__enter__, after_in_parent=_lock.__exit__, after_in_child=_lock.__exit__
    )


def host() -> Target:
    triple, cpu, features = _processor()
    return Target(triple, cpu, features, _forced_width or natural_width(features))


@functools.cache
def _processor() -> tuple[str, str, frozenset[str]]:
    llvm.initialize_native_target()
    llvm.initialize_native_asmprinter()
    try:
        features = frozenset(name for name, on in llvm.get_host_cpu_features().items() if on)
    except RuntimeError:  # LLVM cannot tell on every system
        features = frozenset()
    return llvm.get_process_triple(), llvm.get_host_cpu_name(), features


def target_machine(target: Target, optimise: bool = True) -> llvm.TargetMachine:
    # A processor's name implies features that a virtual machine may have switched off.
    absent = {"avx", "avx2", "fma", "avx512f"} - target.features if "x86" in target.triple else ()
    flags = [*(f"+{name}" for name in sorted(target.features)), *(f"-{name}" for name in absent)]
    model = {"reloc": "pic", "codemodel": "small"} if _is_compact(target) else {}
    return llvm.Target.from_triple(target.triple).create_target_machine(
        target.cpu, ",".join(flags), opt=2 * optimise, jit=True, **model
    )


def _is_compact(target: Target) -> bool:
    """Whether code and constants can share one allocation, so that a constant is a mere operand.

    llvmlite's allocator for that aborts if LLVM calls a library, as it does to round before SSE4.1.
    """
    return "linux" in target.triple and "sse4.1" in target.features


def prepare(source: str, machine: llvm.TargetMachine, context: llvm.ContextRef) -> llvm.ModuleRef:
    """Parse a module and put its variables in registers.

    No other pass runs. The graph is optimised already, and they would narrow the masks to bits.
    """
    module = llvm.parse_assembly(source, context)
    module.triple, module.data_layout = machine.triple, str(machine.target_data)
    module.verify()
    with (
        llvm.create_pipeline_tuning_options() as options,
        llvm.create_pass_builder(machine, options) as builder,
        llvm.create_new_module_pass_manager() as passes,
    ):
        passes.add_sroa_pass()
        passes.run(module, builder)
    return module


class _MethodDef(ctypes.Structure):
    _fields_ = [
        ("name", ctypes.c_char_p),
        ("function", ctypes.c_void_p),
        ("flags", ctypes.c_int),
        ("doc", ctypes.c_char_p),
    ]


_METH_FASTCALL = 0x80
_new_built_in = ctypes.PYFUNCTYPE(
    ctypes.py_object, ctypes.c_void_p, ctypes.py_object, ctypes.c_void_p
)(("PyCFunction_NewEx", ctypes.pythonapi))


class _MachineCode:
    """A compiled module. Its memory is freed with this object."""

    def __init__(self, module: Module, target: Target, keep: object, optimise: bool = True) -> None:
        machine, context = target_machine(target, optimise), llvm.create_context()
        engine = llvm.create_mcjit_compiler(
            prepare("", machine, context), machine, _is_compact(target) or None
        )
        weakref.finalize(self, _free, engine, context).atexit = False
        # LLVM is deaf to Ctrl-C, so it is given one part at a time.
        names = []
        for source, name in module.parts(_PART_LINES):
            engine.add_module(prepare(source, machine, context))
            names.append(name)
        for name in names:
            engine.get_function_address(name.removeprefix("@"))
        engine.finalize_object()
        self.method = _MethodDef(b"entry", engine.get_function_address("entry"), _METH_FASTCALL)
        self._keep = keep


def built_in(module: Module, target: Target, keep: object, optimise: bool) -> Callable[..., Any]:
    """Compile a module. Return its `entry` as a built-in function, which keeps `keep` alive."""
    code = _MachineCode(module, target, keep, optimise)
    function: Callable[..., Any] = _new_built_in(ctypes.addressof(code.method), code, None)
    return function


def on_words(module: Module, target: Target, keeps_gil: bool) -> Callable[..., int]:
    """Compile a module whose `entry` takes and returns words. With the GIL, it may raise."""
    code, words = _MachineCode(module, target, None), len(module.functions["@entry"].parameters)
    prototype = ctypes.PYFUNCTYPE if keeps_gil else ctypes.CFUNCTYPE
    function: Any = prototype(*[ctypes.c_int64] * (1 + words))(code.method.function)
    function.code = code
    return function


def _free(engine: llvm.ExecutionEngine, context: llvm.ContextRef) -> None:
    engine.close()
    context.close()
