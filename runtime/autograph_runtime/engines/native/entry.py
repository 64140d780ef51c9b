"""The function that Python calls, as a built-in one: ctypes would cost more than a small tile.

    entry(state, server, size, schedule, *inputs, *outputs) -> the given-up lanes left to report

The schedule may be None. Every array is contiguous and of its kind's dtype.
"""

from autograph_runtime.engines.llvm.assembly import Function, Module, Ref, pointer, word
from autograph_runtime.engines.llvm.vectors import BOOL, FLOAT, kinds_of
from autograph_runtime.engines.native.host import Host
from autograph_runtime.engines.native.requests import FUEL, has_raised, python
from autograph_runtime.engines.native.state import Field, RunState

_READERS = {FLOAT: ("double", "PyFloat_AsDouble"), BOOL: ("i32", "PyObject_IsTrue")}


def write_entry(host: Host, run: str, group_size: int) -> None:
    """A tile that is shorter than a group goes through copies, in which its lanes repeat."""
    f, offsets = Function(host.module, "@entry", "ptr", ["ptr", "ptr", "i64"]), host.offsets
    results = host.stages.graph.root.results or ()
    words, server, size, schedule, *given = (
        f.load("ptr", f.offset(f.parameters[1], at, "ptr"))
        for at in range(4 + len(offsets.inputs) + len(results))
    )
    state, size = RunState(f, _items(f, words)), python(f, "i64", "PyLong_AsLongLong", size)
    is_short, arrays = f.binary("icmp slt", size, group_size), []

    def take_array(array: Ref, field: int, item_bytes: int) -> None:
        items, copy = _items(f, array), state.at(offsets.take(2 * group_size))
        state.set(field, f.select(is_short, copy, items))
        arrays.append((items, copy, item_bytes))

    inputs = zip(offsets.inputs.items(), kinds_of(list(offsets.inputs)), given, strict=False)
    for (value, field), kind, argument in inputs:
        match value.op.attrs["mode"]:
            case "varying":
                take_array(argument, field, kind.dtype.itemsize)
            case "table":
                state.set(field, _items(f, argument))
                state.set(field + 1, python(f, "i64", "PyObject_Size", argument))
            case _:
                returns, reader = _READERS.get(kind, ("i64", "PyLong_AsLongLong"))
                number = python(f, returns, reader, argument)
                state.set(field, f.cast("zext", number, "i64") if kind is BOOL else number)
    varying, outputs = len(arrays), given[len(offsets.inputs) :]
    for field, kind, argument in zip(offsets.outputs, kinds_of(results), outputs, strict=True):
        take_array(argument, field, kind.dtype.itemsize)
    with f.when(f.emit("i1", f"icmp ne {python(f, 'ptr', 'PyErr_Occurred')}, null")):
        f.leave()

    state.set(Field.SIZE, f.select(is_short, word(group_size), size))
    state.set(Field.LANES, size)
    state.set(Field.SCHEDULE, word(0))
    with f.when(f.binary("icmp ne", schedule, pointer(id(None)))):
        state.set(Field.SCHEDULE, _items(f, schedule))
    state.set(Field.SERVER, server)
    state.set(Field.GIVEN_UP, word(0))
    state.set(Field.RAISED, word(0))
    state.set(Field.FUEL, word(FUEL))
    with f.when(is_short):
        for items, copy, item_bytes in arrays[:varying]:
            length, room = f.binary("mul", size, item_bytes), word(group_size * item_bytes)
            f.call("void", _repeater(f.module), copy, room, items, length)
    f.call("void", run, state.address)
    with f.when(has_raised(f, state)):
        f.leave()
    with f.when(is_short):
        for items, copy, item_bytes in arrays[varying:]:
            f.move_bytes(items, copy, f.binary("mul", size, item_bytes))
    f.finish(f"ret {python(f, 'ptr', 'PyLong_FromLongLong', state.get(Field.GIVEN_UP))}")


def _items(f: Function, array: Ref) -> Ref:
    """In NumPy's ABI, the pointer to an array's items comes right after the object's header."""
    return f.load("ptr", f.offset(array, object.__basicsize__, "i8"))


def _repeater(module: Module) -> str:
    """Copies `length` bytes over and over, until it has filled at least `room`."""
    if (name := "@repeat") not in module.functions:
        f = Function(module, name, "void", ["ptr", "i64", "ptr", "i64"])
        to, room, source, length = f.parameters
        with f.counting(word(0), room, length) as at:
            f.move_bytes(f.offset(to, at, "i8"), source, length)
        f.leave()
    return name
