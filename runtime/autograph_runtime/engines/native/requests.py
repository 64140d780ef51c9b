"""How generated code asks Python for something: a poll, memory, a report, or a call-out.

The code is entered holding the GIL and releases it itself. So it can take the GIL back to call
Python, and an exception from there, Ctrl-C included, is still pending when it returns. A ctypes
callback would print that exception and drop it.
"""

from collections.abc import Iterator
from contextlib import contextmanager
from ctypes import pythonapi

from autograph_runtime.engines.llvm.assembly import Function, Module, Ref, c_function, word
from autograph_runtime.engines.native.state import Field, RunState

FUEL = 1 << 24  # in the instructions of `costs`: some milliseconds

# Any other request is the index of a call-out.
POLL, MORE_SCRATCH, MORE_KEPT, REPORT = -1, -2, -3, -4


def python(f: Function, returns: str, name: str, *arguments: Ref) -> Ref:
    """Call a function of Python's C API."""
    return f.call(returns, c_function(getattr(pythonapi, name)), *arguments)


def _release_gil(f: Function) -> None:
    RunState(f).set(Field.THREAD, python(f, "ptr", "PyEval_SaveThread"))


def _take_gil(f: Function) -> None:
    python(f, "void", "PyEval_RestoreThread", RunState(f).get(Field.THREAD, "ptr"))


@contextmanager
def without_gil(f: Function) -> Iterator[None]:
    _release_gil(f)
    yield
    _take_gil(f)


def has_raised(f: Function, state: RunState | None = None) -> Ref:
    return f.binary("icmp ne", (state or RunState(f)).get(Field.RAISED), 0)


def burn(f: Function, work: Ref | int) -> Ref:
    """Use up fuel, and return what is left."""
    state = RunState(f)
    state.set(Field.FUEL, fuel := f.binary("sub", state.get(Field.FUEL), work))
    return fuel


def ask(f: Function, what: int, count: Ref) -> Ref:
    """Return whether Python has raised."""
    return f.call("i1", _requester(f.module), f.parameters[0], word(what), count)


def request(f: Function, what: int, count: Ref) -> None:
    """The function returns if Python raises."""
    with f.when(ask(f, what, count), rarely=True):
        f.leave()


def _requester(module: Module) -> str:
    """After an exception the fuel stays spent, so that every loop on the stack ends."""
    if (name := "@request") in module.functions:
        return name
    f = Function(module, name, "i1", ["ptr", "i64", "i64"], "cold")
    state = RunState(f)
    with f.when(has_raised(f)):
        f.finish("ret i1 true")
    state.set(Field.REQUEST, f.parameters[1])
    state.set(Field.COUNT, f.parameters[2])
    _take_gil(f)
    result = python(f, "ptr", "PyObject_CallNoArgs", state.get(Field.SERVER, "ptr"))
    python(f, "void", "Py_DecRef", result)  # it accepts null
    _release_gil(f)
    raised = f.emit("i1", f"icmp eq {result}, null")
    state.set(Field.RAISED, f.cast("zext", raised, "i64"))
    state.set(Field.FUEL, f.select(raised, word(0), word(FUEL)))
    f.finish(f"ret {raised}")
    return name
