"""The outside reads of a trace. It may be reused for as long as they give the same."""

import operator
from collections.abc import Callable, Hashable
from functools import partial
from typing import Any

import numpy as np

from autograph_runtime.trace.values import is_number, same

Reader = Callable[[], Any]

_LARGE = 1 << 12  # items, which take as long to compare as a small call does
_IN_BULK = 32  # items of an array that are compared in the time of one object


class Guards:
    reads_elements = False  # attributes of the elements, which any replay may change

    def __init__(self) -> None:
        self._readers: dict[Hashable, Reader] = {}
        self._values: list[Any] = []  # what each reader gave
        self._tests: dict[Hashable, Callable[[], bool]] = {}
        self._inputs: list[Reader] = []
        self._large: set[Hashable] = set()  # the tests that take long

    def watch(self, key: Hashable, reader: Reader, value: Any) -> None:
        """Require that `reader`, which never raises, keeps giving `value`."""
        if key not in self._readers:
            self._readers[key] = reader
            self._values.append(value)

    def watch_contents(self, container: Any) -> None:
        """Require that a list, dict, set or array keeps its items."""
        key = ("contents", id(container))
        if key in self._tests:
            return
        if isinstance(container, np.ndarray | np.void):
            self._tests[key] = partial(_same_array, container, _fingerprint(container))
            size = container.size // _IN_BULK
        else:
            self._tests[key] = partial(_same_items, container, items := _items(container))
            size = len(items)
        if size > _LARGE:
            self._large.add(key)

    @property
    def are_costly(self) -> bool:
        return bool(self._large)

    def add_input(self, key: Hashable, reader: Reader, cls: type) -> None:
        """Feed `reader`'s number to the program, and require only that it keeps its class."""
        self._inputs.append(reader)
        self._tests[key] = lambda: type(value := reader()) is cls and is_number(value)

    def inputs(self) -> list[Any]:
        return [reader() for reader in self._inputs]

    def hold(self) -> bool:
        if all(map(operator.is_, map(operator.call, self._readers.values()), self._values)):
            return all(map(operator.call, self._tests.values()))
        return not self.changed()

    def may_hold(self) -> bool:
        """`hold`, without a look inside large containers."""
        reads = zip(self._readers.values(), self._values, strict=True)
        tests = (test for key, test in self._tests.items() if key not in self._large)
        return all(same(read(), value) for read, value in reads) and all(map(operator.call, tests))

    def changed(self) -> frozenset[Hashable]:
        reads = zip(self._readers.items(), self._values, strict=True)
        stale = [key for (key, reader), value in reads if not same(reader(), value)]
        return frozenset(stale + [key for key, test in self._tests.items() if not test()])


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
    return _fingerprint(array) == before
