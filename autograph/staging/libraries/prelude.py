"""The staged forms of what the prelude stands on."""

from typing import Any, NoReturn

from autograph_runtime.ir import opcodes
from autograph_runtime.trace import exceptions, logic, memory
from autograph_runtime.trace.mapped import mapped
from autograph_runtime.trace.signals import Unstageable
from autograph_runtime.trace.tracer import current

from autograph.prelude import memory as prelude
from autograph.prelude.text import building, searching
from autograph.staging import text
from autograph.staging.protocol import Overloads


def _lookup(table: prelude.Table, index: Any) -> Any:
    values, builder = table.values, current().builder
    index = text.least(index, len(values) - 1)
    if type(index) is int:
        return values[index].item()
    cls = type(values[0].item())
    return builder.emit(opcodes.Lookup, [builder.table(values, cls), index], cls)


def _finish(buffer: Any, stop: Any, start: Any = 0) -> Any:
    return text.make(memory.plus(buffer, start), memory.minus(stop, start))


def _fill(buffer: Any, index: Any, count: Any, word: Any) -> None:
    memory.fill(memory.plus(buffer, index), count, word, "text")


def _fails(error: type[Exception], function: Any, *args: Any) -> NoReturn:
    if error is Exception:
        raise Unstageable(f"{function.__name__} raises an exception")
    exceptions.throw(exceptions.opaque(error))


def _stands_at(whole: Any, part: Any, start: Any) -> Any:
    return text.stands_at(whole, part, start) if text.is_short(part) else NotImplemented


def _position_of(whole: Any, point: Any, start: Any, stop: Any) -> Any:
    """A constant that is searched from end to end becomes a table."""
    if type(whole) is not str or (type(start), type(stop)) != (int, int):
        address = memory.plus(text.parts(whole)[0], start)
        return memory.plus(start, memory.find(address, memory.minus(stop, start), point))
    place = text.place_in(whole[start:stop], point)
    return logic.select(place >= 0, memory.plus(place, start), stop)


OVERLOADS: Overloads = {
    prelude.lookup: _lookup,
    prelude.code: text.code,
    prelude.view: text.view,
    prelude.reserve: memory.allocate,
    prelude.get: lambda buffer, index: memory.load(buffer, index, int, "text"),
    prelude.put: lambda buffer, index, word: memory.store(buffer, index, word, "text"),
    prelude.put_text: text.put,
    prelude.fill: _fill,
    prelude.finish: _finish,
    prelude.in_cpython: lambda cls, function, *args: mapped(function, args, example=cls()),
    prelude.fails: _fails,
    building.concat: text.concat,
    searching.stands_at: _stands_at,
    searching.position_of: _position_of,
}
