"""How long loops poll Python for a reason to stop.

Generated code is entered holding the GIL and releases it itself. So it can take the GIL back to
call Python, and an exception from there, Ctrl-C included, is still pending when it returns. A
ctypes callback would print that exception and drop it.
"""

from collections.abc import Iterator
from contextlib import contextmanager
from ctypes import pythonapi
from functools import partial, reduce

from autograph_runtime.engines.llvm import arrays
from autograph_runtime.engines.llvm.assembly import Function, Module, Ref, c_function, word
from autograph_runtime.engines.llvm.vectors import INT, Group
from autograph_runtime.engines.native.state import Field, Offsets, RunState
from autograph_runtime.ir.kinds import INT_MAX

FUEL = 1 << 24  # in the instructions of `costs`: some milliseconds


def _python(f: Function, returns: str, name: str, *arguments: Ref) -> Ref:
    return f.call(returns, c_function(getattr(pythonapi, name)), *arguments)


def _release_gil(f: Function) -> None:
    RunState(f).set(Field.THREAD, _python(f, "ptr", "PyEval_SaveThread"))


def _take_gil(f: Function) -> None:
    _python(f, "void", "PyEval_RestoreThread", RunState(f).get(Field.THREAD, "ptr"))


@contextmanager
def without_gil(f: Function) -> Iterator[None]:
    _release_gil(f)
    yield
    _take_gil(f)


def has_raised(f: Function) -> Ref:
    return f.binary("icmp ne", RunState(f).get(Field.RAISED), 0)


def burn(group: Group, work: int) -> Ref:
    """Use up fuel for each vector, and return what is left."""
    f, state = group.function, RunState(group.function)
    state.set(Field.FUEL, fuel := f.binary("sub", state.get(Field.FUEL), work * group.vectors))
    return fuel


def spend(group: Group, offsets: Offsets, work: int) -> None:
    """Burn fuel, and poll if it has run out. The function returns if that raises."""
    f, state = group.function, RunState(group.function)
    with f.when(f.binary("icmp slt", burn(group, work), 0), rarely=True):
        lanes = arrays.load(group, INT, state.at(offsets.lanes), word(0))
        parts = group.live.select(lanes, INT_MAX).parts
        least = reduce(partial(f.intrinsic, group.type(INT), f"smin.v{group.width}i64"), parts)
        first = f.intrinsic("i64", f"vector.reduce.smin.v{group.width}i64", least)
        f.call("void", _poll(f.module), state.address, first)
        with f.when(has_raised(f)):
            f.leave()


def _poll(module: Module) -> str:
    """After an exception the fuel stays spent, so that every loop on the stack ends."""
    if (name := "@poll") in module.functions:
        return name
    f = Function(module, name, "void", ["ptr", "i64"])
    state = RunState(f)
    with f.when(has_raised(f)):
        f.leave()
    state.set(Field.FIRST_RUNNING, f.parameters[1])
    _take_gil(f)
    result = _python(f, "ptr", "PyObject_CallNoArgs", state.get(Field.POLL, "ptr"))
    _python(f, "void", "Py_DecRef", result)  # it accepts null
    _release_gil(f)
    with f.when(f.emit("i1", f"icmp eq {result}, null")):
        state.set(Field.RAISED, word(1))
        f.leave()
    state.set(Field.FUEL, word(FUEL))
    f.do("ret void")
    return name
