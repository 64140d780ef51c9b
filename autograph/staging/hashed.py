"""Dicts and sets in memory: an index, a list of keys and a list of values. A set's are None."""

import datetime
import enum
import random
import sys
from collections.abc import Callable
from functools import cache, partial
from typing import Any, NoReturn

import numpy as np
from autograph_runtime.errors import an_instance
from autograph_runtime.ir import Kind, opcodes
from autograph_runtime.ir.kinds import INT_MAX, INT_MIN
from autograph_runtime.trace import arithmetic, logic, memory
from autograph_runtime.trace.branches import bail_where, cond, split
from autograph_runtime.trace.placement import Site
from autograph_runtime.trace.plain import is_atom_type
from autograph_runtime.trace.signals import Unstageable
from autograph_runtime.trace.stored import Family, Stored
from autograph_runtime.trace.tracer import current
from autograph_runtime.trace.values import InMemory, Symbol, is_number, is_tuple, type_of
from autograph_runtime.trace.wide.words import narrowed

from autograph.prelude import hashing
from autograph.prelude.text import searching
from autograph.staging import calls, cursors, iteration, operators
from autograph.staging.derivatives.chains import chain

Thunk = Callable[[], Any]

_GOLDEN = 0x9E3779B97F4A7C15 - 2**64  # an odd multiplier whose bits are well mixed
_RADIX = 1_000_003  # of the parts of a tuple
_OWN_HASH = 2**61 - 1  # ints nearer to zero than this are their own hash, but for -1
_NUMBERS = (bool, int, float, np.bool_, np.int64, np.float64)


class Hashed(InMemory):
    """Its label is static, as the factory of a `defaultdict` is."""

    def __init__(self, cls: type, site: Site, label: Any = None) -> None:
        lists = (Stored(list, Family.at(site, role)) for role in ("keys", "values"))
        super().__init__(cls, calls.call(hashing.new_index), *lists, label=label)

    @property
    def _keys(self) -> Stored:
        return self.parts[1]  # type: ignore[no-any-return]

    @property
    def _values(self) -> Stored:
        return self.parts[2]  # type: ignore[no-any-return]

    def length(self) -> Symbol:
        return self._word(hashing.SIZE)

    def look_up(self, key: Any, missing: Thunk, wanted: bool = True) -> Any:
        entry = self._find(key)
        found = partial(self._values.at, entry) if wanted else lambda: True
        return cond(entry >= 0, found, missing)

    def store(self, key: Any, value: Any) -> None:
        def add() -> None:
            current().path.heap.note_store(self._keys.parts[0])
            self._keys.append(key)
            self._values.append(value)
            calls.call(hashing.add, self.parts[0], self._code(key))

        self._keys.expect(key)
        self._values.expect(value)
        entry = self._find(key)
        cond(entry >= 0, partial(self._values.put, entry, value), add)

    def pop(self, key: Any, missing: Thunk) -> Any:
        entry = self._find(key)
        return cond(entry >= 0, partial(self._delete, entry), missing)

    def pop_last(self) -> tuple[Any, Any]:
        """Of a dict that is not empty."""
        keys = self.keys()
        return keys.at(last := keys.length() - 1), self._delete(last)

    def clear(self) -> None:
        current().path.heap.note_store(self._keys.parts[0])
        calls.call(hashing.clear, self.parts[0])
        self._keys.truncate(0)
        self._values.truncate(0)

    def shuffle(self) -> None:
        """Note that the real set would not have been filled one member at a time."""
        memory.store(self.parts[0], hashing.IS_SHUFFLED, 1, "text")

    def keys(self) -> Stored:
        """In order of insertion. The list is not to be changed."""
        calls.call(hashing.compact, *self.parts)
        return self._keys

    def cursor(self, view: str = "keys") -> cursors.Cursor:
        keys, values, version = self.keys(), self._values, self._word(hashing.VERSION)
        order = self._set_order() if self.type in (set, frozenset) else None

        def item(index: Any) -> Any:
            entry = index if order is None else memory.load(order, index, int, "text")
            if view == "items":
                return keys.at(entry), values.at(entry)
            return (keys if view == "keys" else values).at(entry)

        def check() -> None:
            changed = self._word(hashing.VERSION) != version
            bail_where(changed, f"{an_instance(self.type)} changes size while it is iterated over")

        return cursors.Checked(cursors.Computed(keys.length(), item), check)

    def pin(self) -> None:
        self._keys.pin()

    def spelled_out(self) -> NoReturn:
        self.pin()
        raise Unstageable(f"{an_instance(self.type)} of varying size is used as a whole")

    def _word(self, position: int) -> Symbol:
        return memory.load(self.parts[0], position, int, "text")

    def _find(self, key: Any) -> Any:
        code = self._code(key)
        if self._keys.family.shape() is None:
            return hashing.NONE
        return calls.call(hashing.find, self.parts[0], self._keys, key, code)

    def _delete(self, entry: Any) -> Any:
        current().path.heap.note_store(self._keys.parts[0])
        calls.call(hashing.delete, self.parts[0], entry)
        return self._values.at(entry)

    def _code(self, key: Any) -> Symbol:
        """A symbol, so that constant keys share the prelude's graphs."""
        facts, name = current().path.facts, ("code", id(key))
        if facts.recall(name) is None:
            facts.remember(name, (_mixed(_symbol(split(self._digest, key))), key))
        return facts.recall(name)[0]  # type: ignore[no-any-return]

    def _digest(self, key: Any) -> Any:
        """An int that is the same for equal keys, whatever their classes."""
        cls = type_of(key)
        if cls in _NUMBERS:
            return _number_digest(key)
        if cls is str:
            return calls.call(searching.digest, key)
        if (is_tuple(key) and _hashes_as_tuple(cls)) or cls in (tuple, bytes):
            return iteration.fold(key, self._digest_next, (0,))[0]
        if cls is datetime.date:
            return calls.call(datetime.date.toordinal, key)
        if key is None or (is_atom_type(cls) and cls.__mro__[1:] == (enum.Enum, object)):
            return 0
        current().path.heap.placement.forbid(self._keys.sites)
        raise Unstageable(f"{an_instance(cls)} is a key among others that vary")

    def _digest_next(self, part: Any, state: tuple[Any, ...]) -> tuple[Any, ...]:
        earlier = arithmetic.primitive(opcodes.WrapMul, _symbol(state[0]), _RADIX)
        return (arithmetic.primitive(opcodes.WrapAdd, earlier, split(self._digest, part)),)

    def _set_order(self) -> Symbol:
        keys = self._keys
        if not _knows_set_order():
            raise Unstageable("the order of this Python's sets is not known")
        is_unknown = logic.both(self._word(hashing.IS_SHUFFLED) != 0, keys.length() > 1)
        bail_where(is_unknown, "a set that was not only added to is iterated over, and not sorted")
        hashes = memory.allocate(keys.length())
        keys.each(lambda index, key: memory.store(hashes, index, split(_hash, key), "text"))
        return calls.call(hashing.set_order, hashes, keys.length())  # type: ignore[no-any-return]


def _hashes_as_tuple(cls: type) -> bool:
    return cls.__hash__ is tuple.__hash__ and cls.__eq__ is tuple.__eq__


def _symbol(number: Any) -> Symbol:
    return current().builder.emit(opcodes.Identity, [number], int)


def _number_digest(number: Any) -> Any:
    """A whole number that fits in a word is its own. Any other has the bits of its float."""
    if type(number) is int and abs(number) > sys.float_info.max:  # no float equals it
        return hash(number)
    if not is_number(number):  # an int that may be wider than a word
        fits = logic.both(
            operators.binary(">=", number, INT_MIN), operators.binary("<=", number, INT_MAX)
        )
        return cond(fits, partial(narrowed, number), lambda: _bits(calls.call(float, number)))
    if arithmetic.kind_of(number) is not Kind.FLOAT:
        return arithmetic.retype(arithmetic.convert(number, Kind.INT), int)
    real = chain(current().builder.emit(opcodes.Identity, [number], float))  # it has no tangent
    bail_where(real != real, "a NaN is a key, and is found only by its identity")
    whole = calls.call(int, logic.select(logic.both(real >= -(2.0**63), real < 2.0**63), real, 0.0))
    return logic.select(arithmetic.convert(whole, Kind.FLOAT) == real, whole, _bits(real))


def _bits(real: Any) -> Any:
    return arithmetic.primitive(opcodes.FloatBits, real)


def _mixed(word: Symbol) -> Any:
    """A number below 2**32 whose low bits depend on all of the word's."""
    word ^= arithmetic.primitive(opcodes.UnsignedShift, word, 32)
    return arithmetic.primitive(
        opcodes.UnsignedShift, arithmetic.primitive(opcodes.WrapMul, word, _GOLDEN), 32
    )


def _hash(key: Any) -> Any:
    if type_of(key) is not int or not is_number(key):
        return calls.call(hash, key)
    is_far = operators.truth(logic.either(key >= _OWN_HASH, key <= -_OWN_HASH))
    bail_where(is_far, "a set of ints of more than 60 bits is iterated over")
    return logic.select(key == -1, -2, key)


@cache
def _knows_set_order() -> bool:
    """The order is no part of the language, so it is checked against this Python's."""
    draw = random.Random(0)
    for size in (4, 5, 18, 19, 80, 400):
        members = draw.sample(range(2, 2**40), size // 2) + [-32 * i for i in range(size // 2 + 1)]
        order = hashing.set_order(members, len(members))[: len(members)]
        if [members[i] for i in order] != list(set(members)):
            return False
    return True
