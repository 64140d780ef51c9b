"""The outside reads of a trace. It may be reused for as long as they give the same."""

import operator
from collections.abc import Callable, Hashable, Iterable
from functools import partial
from itertools import chain
from typing import Any

import numpy as np

from autograph_runtime.trace.values import same

Reader = Callable[[], Any]
Key = tuple[int, Hashable]  # the id of an object, and what is read of it

_CONTENTS = ("contents",)
_LARGE = 1 << 12  # items, which take as long to compare as a small call does
_MANY = 16  # tests, after which further dicts are compared together
_IN_BULK = 32  # items of an array that are compared in the time of one object


class _Dicts:
    """The rows of a table, say, which are compared with no step of Python for each."""

    def __init__(self) -> None:
        self.lengths: list[int] = []
        self._dicts: list[dict[Any, Any]] = []
        self._keys: list[Any] = []
        self._values: list[Any] = []

    def add(self, mapping: dict[Any, Any]) -> None:
        self.lengths.append(len(mapping))
        self._dicts.append(mapping)
        self._keys += mapping
        self._values += mapping.values()

    def are_untouched(self) -> bool:
        values = chain.from_iterable(map(dict.values, self._dicts))
        return (
            [*map(len, self._dicts)] == self.lengths
            and all(map(operator.is_, chain.from_iterable(self._dicts), self._keys))
            and all(map(operator.is_, values, self._values))
        )


class Guards:
    reads_elements = False  # attributes of the elements, which any replay may change
    meets_known_effects = False  # which a trace under `PastEffects` could leave out

    def __init__(self) -> None:
        self.size = 0  # about how many objects a check compares
        self.variables: dict[Key, Reader] = {}  # the reads of the user's own data
        self.written: list[Any] = []  # the targets of effects that the trace has left out
        self._readers: dict[Key, Reader] = {}
        self._values: list[Any] = []  # what each reader gave
        self._tests: dict[Key, Callable[[], bool]] = {}
        self._inputs: list[Callable[[], Iterable[Any]]] = []
        self._large: set[Key] = set()  # the tests that take long
        self._dicts = _Dicts()
        self._unbatched: dict[Key, Callable[[], bool]] = {}  # the tests that `_dicts` does not make

    def watch(self, key: Key, reader: Reader, value: Any) -> None:
        """Require that `reader`, which never raises, keeps giving `value`."""
        if key not in self._readers:
            self._readers[key] = reader
            self._values.append(value)
            self.size += 1

    def watch_contents(self, container: Any) -> None:
        """Require that a list, dict, set or array keeps its items."""
        key = id(container), _CONTENTS
        if key in self._tests:
            return
        if isinstance(container, np.ndarray | np.void):
            self._tests[key] = partial(_same_array, container, _fingerprint(container))
            size = container.size // _IN_BULK
        else:
            self._tests[key] = partial(_same_items, container, items := _items(container))
            size = len(items)
        self.size += size
        if type(container) is dict and len(self._tests) > _MANY:
            self._dicts.add(container)
        else:
            self._unbatched[key] = self._tests[key]
        if self.size > _LARGE:
            self._large.add(key)

    @property
    def are_costly(self) -> bool:
        return bool(self._large)

    def add_inputs(
        self, key: Key, numbers: Callable[[], Iterable[Any]], test: Callable[[], bool]
    ) -> None:
        """Feed `numbers` to the program, and require only that they pass the `test`."""
        self._inputs.append(numbers)
        self._tests[key] = self._unbatched[key] = test

    def inputs(self) -> list[Any]:
        return [number for numbers in self._inputs for number in numbers()]

    def leave_to(self, others: "Guards") -> None:
        """Stop checking the contents that `others` do, which must be known to hold."""
        left = {key for key in self._tests if key[1] == _CONTENTS and key in others._tests}
        self._tests = {key: test for key, test in self._tests.items() if key not in left}
        self._dicts, self._unbatched = _Dicts(), dict(self._tests)

    def read_any(self, objects: Iterable[Any]) -> bool:
        ids = {*map(id, objects)}
        return any(key[0] in ids for key in (*self._readers, *self._tests))

    def hold(self) -> bool:
        if all(map(operator.is_, map(operator.call, self._readers.values()), self._values)):
            if not self._dicts.lengths or self._dicts.are_untouched():
                return all(map(operator.call, self._unbatched.values()))
        return not self.changed()

    def may_hold(self) -> bool:
        """`hold`, without a look inside large containers."""
        reads = zip(self._readers.values(), self._values, strict=True)
        tests = (test for key, test in self._tests.items() if key not in self._large)
        return all(same(read(), value) for read, value in reads) and all(map(operator.call, tests))

    def changed(self) -> frozenset[Key]:
        """What has changed. A variable has if its container's items have."""
        stale = {key for key, test in self._tests.items() if not test()}
        for (key, reader), value in zip(self._readers.items(), self._values, strict=True):
            is_refilled = key in self.variables and (id(value), _CONTENTS) in stale
            if is_refilled or not same(reader(), value):
                stale.add(key)
        return frozenset(stale)


def _items(container: Any) -> list[Any]:
    if isinstance(container, dict):
        return [*container, *container.values()]
    return list.copy(container) if isinstance(container, list) else list(container)


def _same_items(container: Any, before: list[Any]) -> bool:
    now = container if type(container) is list else _items(container)
    if len(now) != len(before):
        return False
    return all(map(operator.is_, now, before)) or all(map(same, now, before))


def _fingerprint(array: Any) -> tuple[Any, ...]:
    return array.shape, array.dtype, array.dtype.names, array.tobytes()


def _same_array(array: Any, before: tuple[Any, ...]) -> bool:
    if type(array) is np.ndarray and array.flags.c_contiguous:  # it is compared without a copy
        has_form = (array.shape, array.dtype, array.dtype.names) == before[:-1]
        return has_form and before[-1].startswith(array)
    return _fingerprint(array) == before
