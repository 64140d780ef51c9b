"""Calls of the C library: `math`'s own functions lane by lane, and glibc's vector forms."""

import ctypes
import functools
import sys

from autograph_runtime.engines.llvm.assembly import Function, Ref, c_function
from autograph_runtime.engines.llvm.target import Target
from autograph_runtime.engines.llvm.vectors import FLOAT, Group, Vector


@functools.cache
def _scalar_library() -> ctypes.CDLL:
    return ctypes.CDLL("ucrtbase" if sys.platform == "win32" else None)


@functools.cache
def _vector_library() -> ctypes.CDLL | None:
    try:
        return ctypes.CDLL("libmvec.so.1")
    except OSError:
        return None


def lane_by_lane(name: str, *operands: Vector) -> Vector:
    group = operands[0].group
    callee = Ref("ptr", c_function(getattr(_scalar_library(), name)))
    if group.width == 1:
        return group.map(
            FLOAT, functools.partial(group.function.call, "double", callee.name), *operands
        )
    looper = _looper(group, len(operands))

    def call(mask: Ref, *row: Ref) -> Ref:
        return group.function.call(looper.returns, looper.name, callee, group.to_bits(mask), *row)

    return group.map(FLOAT, call, group.live, *operands)


def _looper(group: Group, arity: int) -> Function:
    """The function that applies a scalar function to the lanes whose bits are set."""
    module, name, type = group.function.module, f"@each_lane{arity}", group.type(FLOAT)
    if name in module.functions:
        return module.functions[name]
    f = Function(module, name, type, ["ptr", "i64", *[type] * arity])
    callee, lanes, *operands = f.parameters
    remaining, cells = f.local(lanes), [f.local(operand) for operand in operands]
    f.enter(top := f.label())
    bits = f.load("i64", remaining)
    with f.when(f.binary("icmp ne", bits, 0)):
        lane = f.intrinsic("i64", "cttz.i64", bits, Ref("i1", "true"))
        items = [f.offset(cell, lane) for cell in cells]
        f.store(f.call("double", callee.name, *(f.load("double", at) for at in items)), items[0])
        f.store(f.binary("and", bits, f.binary("sub", bits, 1)), remaining)
        f.jump(top)
    f.finish(f"ret {f.load(type, cells[0])}")
    return f


def within_allowance(name: str, *operands: Vector) -> Vector:
    group = operands[0].group
    symbol = f"_ZGV{_variant(group.target)}N{group.width}{'v' * len(operands)}_{name}"
    function = getattr(_vector_library(), symbol, None)
    if function is None:
        return lane_by_lane(name, *operands)
    # What an idle lane holds could send the whole vector down a slow path.
    harmless = 1.5 if name == "acosh" else 0.5
    tame = [a if a.known is not None else group.live.select(a, harmless) for a in operands]
    type, callee = group.type(FLOAT), c_function(function)
    return group.map(FLOAT, lambda *row: group.function.call(type, callee, *row), *tame)


def _variant(target: Target) -> str:
    """The letter for the instruction set in the vector function ABI, if there is one."""
    if target.width == 2:
        return "n" if target.is_arm else "b" if target.triple.startswith("x86_64") else ""
    return "d" if target.is_avx2 else "e" if target.is_avx512 else ""
