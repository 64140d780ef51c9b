"""Deques, which are always in memory."""

from collections import deque
from collections.abc import Callable
from functools import partial, wraps
from typing import Any

from autograph_runtime.errors import an_instance
from autograph_runtime.trace import exceptions, memory
from autograph_runtime.trace.branches import bail_where, cond, split
from autograph_runtime.trace.signals import Unstageable
from autograph_runtime.trace.stored import Family, Stored
from autograph_runtime.trace.tracer import current
from autograph_runtime.trace.values import Symbol, type_of

from autograph.prelude import lists as prelude
from autograph.staging import calls, cursors, iteration, operators, sequences, sites
from autograph.staging.protocol import Overloads, StagedType, by_cases
from autograph.staging.types import stored


class Deque(Stored):
    """Its further parts are its `maxlen`, and the address of a word that counts its changes."""

    def __init__(self, family: Family, maxlen: Any) -> None:
        super().__init__(deque, family)
        self.parts += (maxlen, memory.allocate(1))
        memory.store(self.parts[2], 0, 0, "version")

    def version(self) -> Symbol:
        return memory.load(self.parts[2], 0, int, "version")

    def if_too_long(self, action: Callable[[], Any]) -> None:
        def check(maxlen: Any) -> None:
            cond(maxlen is not None and self.length() > maxlen, action)

        split(check, self.parts[1])


def _deque(iterable: Any = (), maxlen: Any = None) -> Deque:
    if maxlen is not None:
        if type_of(maxlen) is not int:
            raise Unstageable(f"the maxlen of a deque is {an_instance(type_of(maxlen))}")
        exceptions.throw_where((maxlen := sequences.machine_int(maxlen, "maxlen")) < 0, ValueError)
    current().path.heap.placement.claim(site := sites.here("deque"))
    _extend(_append, result := Deque(Family.at(site), maxlen), iterable)
    return result


def _changing(method: Callable[..., Any]) -> Callable[..., Any]:
    @wraps(method)
    def counted(owner: Deque, /, *args: Any) -> Any:
        memory.store(owner.parts[2], 0, memory.plus(owner.version(), 1), "version")
        return method(owner, *args)

    return counted


def _append(owner: Deque, item: Any, /) -> None:
    owner.append(item)
    owner.if_too_long(partial(owner.drop, 1))


def _append_left(owner: Deque, item: Any, /) -> None:
    sequences.insert(owner, 0, item)
    owner.if_too_long(lambda: owner.truncate(owner.length() - 1))


def _extend(add: Callable[[Deque, Any], None], owner: Deque, iterable: Any, /) -> None:
    iteration.for_each(iterable, partial(_changing(add), owner), roll=True)


def _rotate(owner: Deque, steps: Any = 1, /) -> None:
    split(lambda n: calls.call(prelude.rotate, owner, sequences.machine_int(n, "a count")), steps)


class Deques(StagedType):
    methods = {
        deque.append: _changing(_append),
        deque.appendleft: _changing(_append_left),
        deque.extend: partial(_extend, _append),
        deque.extendleft: partial(_extend, _append_left),
        deque.pop: _changing(lambda owner, /: sequences.pop(owner, -1)),
        deque.popleft: _changing(lambda owner, /: sequences.pop(owner, 0)),
        deque.rotate: _changing(_rotate),
        deque.count: stored.count,
        deque.index: stored.index,
        deque.copy: lambda owner, /: split(partial(_deque, owner), owner.parts[1]),
        **{getattr(deque, n): _changing(stored.CHANGES[n]) for n in ("remove", "reverse", "clear")},
    }

    def attribute(self, owner: Deque, name: str) -> Any:
        return owner.parts[1] if name == "maxlen" else NotImplemented

    def length(self, owner: Deque) -> Any:
        return owner.length()

    def cursor(self, owner: Deque) -> Any:
        first = owner.version()

        def check() -> None:
            bail_where(owner.version() != first, "a deque is changed while it is iterated over")

        return cursors.Checked(cursors.InStored(owner), check)

    def contains(self, owner: Deque, item: Any) -> Any:
        return operators.search(owner, item)

    def get_item(self, owner: Deque, key: Any) -> Any:
        return owner.at(sequences.position(owner, key))

    def set_item(self, owner: Deque, key: Any, value: Any) -> None:
        owner.expect(value)
        owner.put(sequences.position(owner, key), value)


TYPES = [Deques(Deque)]
OVERLOADS: Overloads = {
    deque: lambda iterable=(), maxlen=None: by_cases(partial(_deque, iterable))(maxlen)
}
