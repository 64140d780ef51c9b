"""The rows of a table. A field enters the graph when it is first read."""

from collections import Counter
from collections.abc import Callable, Hashable, Sequence
from functools import cached_property, partial
from typing import Any, NoReturn

from autograph_runtime.trace.branches import ladder, split
from autograph_runtime.trace.signals import Unstageable
from autograph_runtime.trace.values import Compound, Struct, Symbol, type_of

from autograph.staging import cursors, operators
from autograph.staging.protocol import StagedType
from autograph.staging.types import dicts

_PLAIN_NAMES = (str, int)  # every library finds these by equality alone
_MOST_GUESSES = 16  # fields that are read because a name that varies might be theirs

Thunk = Callable[[], Any]


class Label:
    """In place of a field's position or name: the row's own label in its table."""

    def __repr__(self) -> str:
        return "label"


LABEL = Label()


class Fields:
    """The names of a row's fields, and `read`, which gives the traced value for one of them."""

    def __init__(self, names: Sequence[Hashable], read: Callable[[Any], Any]) -> None:
        self.names, self.read = names, read

    @cached_property
    def _counts(self) -> Counter[Hashable]:
        return Counter((type(name), name) for name in self.names)

    def look_up(self, key: Any, found: Callable[[Any], Any], missing: Thunk) -> Any:
        """`found(name)` where `key` is a field's name, and `missing()` where it surely is none."""
        if type_of(key) not in _PLAIN_NAMES:
            raise Unstageable(f"a row is indexed by a {type_of(key).__name__}")
        if type(key) is type_of(key) and (type(key), key) in self._counts:
            return found(key)
        if any(type(name) not in _PLAIN_NAMES for name in self.names):
            raise Unstageable("a row's fields are not all named by strings or ints")
        if type(key) not in (Symbol, Compound):
            return missing()
        if len(self.names) > _MOST_GUESSES:
            raise Unstageable("a wide row is indexed by a name that varies")
        names = [name for name in self.names if type(name) is type_of(key)]
        arms = [(partial(operators.matches, name, key), partial(found, name)) for name in names]
        return ladder(arms, missing)

    def value(self, name: Any) -> Any:
        if self._counts[type(name), name] > 1:
            raise Unstageable(f"a row has several fields named {name!r}")
        return self.read(name)

    def values(self) -> tuple[Any, ...]:
        return tuple(map(self.value, self.names))


class Row(dicts.Keyed):
    """A row that the user sees as a dict. Its label is its `Fields`."""

    label: Fields

    def __init__(self, cls: type, *parts: Any, label: Fields) -> None:
        super().__init__(cls, label=label)

    def pairs(self) -> dicts.Pairs:
        return tuple(zip(self.label.names, self.label.values(), strict=True))


class Names(Struct):
    """What `keys()` gives. Its label is the row's `Fields`."""


def get(row: Row, key: Any, default: Any = None, /) -> Any:
    return split(lambda one: row.label.look_up(one, row.label.value, lambda: default), key)


def as_dict(row: Row) -> Any:
    """A new dict of every field."""
    return dicts.new_dict(*row.pairs())


def _view(name: str) -> Callable[[Row], Any]:
    return lambda row, /: dicts.Dicts.methods[getattr(dict, name)](as_dict(row))


class NamesOfFields(StagedType):
    def length(self, value: Any) -> Any:
        return len(value.label.names)

    def cursor(self, value: Any) -> Any:
        return cursors.Listed(lambda: tuple(value.label.names))

    def contains(self, container: Any, item: Any) -> Any:
        return container.label.look_up(item, lambda name: True, lambda: False)


class Rows(NamesOfFields):
    methods = {
        dict.get: get,
        dict.keys: lambda row, /: Names(type({}.keys()), label=row.label),
        dict.values: _view("values"),
        dict.items: _view("items"),
        dict.copy: as_dict,
    }

    def get_item(self, row: Row, key: Any) -> Any:
        return row.label.look_up(key, row.label.value, partial(dicts.raise_key_error, key))

    def set_item(self, row: Row, key: Any, value: Any = None) -> NoReturn:
        raise Unstageable("a row is changed")

    del_item = set_item


TYPES = [Rows(Row), NamesOfFields(Names)]
