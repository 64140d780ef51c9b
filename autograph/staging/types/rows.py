"""The rows of a table. A field enters the graph when it is first read."""

import enum
from collections import Counter
from collections.abc import Callable, Hashable, Sequence
from functools import cached_property, partial
from typing import Any, NoReturn, Self

from autograph_runtime.errors import an_instance
from autograph_runtime.execute.forms import Form
from autograph_runtime.trace.active import UNBOUND
from autograph_runtime.trace.branches import cond, ladder, only, split, usable, where
from autograph_runtime.trace.plain import is_static
from autograph_runtime.trace.signals import Unstageable
from autograph_runtime.trace.tracer import current
from autograph_runtime.trace.values import Mutable, Struct, type_of

from autograph.staging import cursors, operators
from autograph.staging.protocol import StagedType
from autograph.staging.types import dicts

_PLAIN_NAMES = (str, int)  # every library finds these by equality alone
_MOST_GUESSES = 16  # fields that are read because a name that varies might be theirs
_ADDED = ("added",)  # among a row's changes, the names that its table lacks

Thunk = Callable[[], Any]


class About(enum.Enum):
    """In place of a field's name: something else that a table says of a row."""

    LABEL = "label"
    DTYPE = "dtype"
    IS_PLAIN = "is plain"  # whether its names are all that there is to its index

    def __repr__(self) -> str:
        return self.value


class Fields:
    """The names of a table's fields, and `read`, which gives the traced value for one of them."""

    def __init__(self, names: Sequence[Hashable], read: Callable[[Any], Any]) -> None:
        self.names, self.read = names, read

    @cached_property
    def _counts(self) -> Counter[tuple[type, Hashable]]:
        return Counter((type(name), name) for name in self.names)

    def __contains__(self, name: Hashable) -> bool:
        return (type(name), name) in self._counts

    def value(self, name: Any) -> Any:
        if self._counts[type(name), name] > 1:
            raise Unstageable(f"a row has several fields named {name!r}")
        return self.read(name)


_NO_TABLE = Fields((), lambda name: None)


def _is_set(option: Any) -> bool:
    return option is not UNBOUND


class StagedRow(dicts.Keyed):
    """A row that the user sees as a dict. Its label is its table's `Fields`.

    Its one part holds what has been assigned to it, which the table never sees.
    """

    label: Fields
    is_record = True

    @classmethod
    def of_table(cls, seen_as: type, fields: Fields) -> Self:
        return cls(seen_as, Mutable(seen_as, {_ADDED: ()}), label=fields)

    @classmethod
    def of_values(cls, seen_as: type, values: dict[Any, Any], about: dict[About, Any]) -> Self:
        changes = Mutable(seen_as, {_ADDED: tuple(values), **values, **about})
        return cls(seen_as, changes, label=_NO_TABLE)

    @property
    def _changes(self) -> Mutable:
        if type(changes := usable(self.parts[0])) is not Mutable:
            raise Unstageable(f"{an_instance(self.type)} that may be any of several is used")
        return changes

    def copy(self) -> Self:
        return self.with_parts([Mutable(self.type, dict(self._changes.fields))])

    def names(self) -> tuple[Any, ...]:
        if not is_static(added := usable(self._changes.get(_ADDED))):
            raise Unstageable("a row is used as a whole, though only some have a field")
        return *self.label.names, *added

    def look_up(self, key: Any, found: Callable[[Any], Any], missing: Thunk) -> Any:
        """`found(name)` where `key` is a field's name, and `missing()` where it surely is none."""
        if type_of(key) not in _PLAIN_NAMES:
            raise Unstageable(f"a row is indexed by {an_instance(type_of(key))}")
        is_fixed = type(key) is type_of(key)
        if is_fixed and key in self.label:
            return found(key)
        if any(type(name) not in _PLAIN_NAMES for name in self.label.names):
            raise Unstageable("a row's fields are not all named by strings or ints")
        if is_fixed:
            return cond(where(self._changes.get(key), _is_set), partial(found, key), missing)
        names = [name for name in self.names() if type(name) is type_of(key)]
        if len(names) > _MOST_GUESSES:
            raise Unstageable("a wide row is indexed by a name that varies")
        arms = [(partial(operators.matches, name, key), partial(found, name)) for name in names]
        return ladder(arms, missing)

    def value(self, name: Any) -> Any:
        """Of a field that is known to be there, or what is `About` the row."""
        assigned = self._changes.get(name)
        own = partial(only, assigned, _is_set)
        if name not in self.label and type(name) is not About:
            return own()
        return cond(where(assigned, _is_set), own, partial(self.label.value, name))

    def values(self) -> tuple[Any, ...]:
        return tuple(map(self.value, self.names()))

    def pairs(self) -> dicts.Pairs:
        return tuple(zip(self.names(), self.values(), strict=True))

    def assign(self, name: Any, value: Any) -> None:
        current().path.heap.write(self._changes, name, value)

    def add(self, name: Any, value: Any) -> None:
        if type(name) not in _PLAIN_NAMES:
            raise Unstageable("a row gets a field whose name varies")
        self.assign(_ADDED, split(lambda added: (*added, name), self._changes.get(_ADDED)))
        self.assign(name, value)

    def unchanging(self, items: tuple[Any, ...]) -> cursors.Cursor:
        """A cursor over `items`, which were taken from the row as it is now."""
        changes = self._changes
        before = dict(changes.fields)

        def checked() -> tuple[Any, ...]:
            if any(now is not before.get(name, UNBOUND) for name, now in changes.fields.items()):
                raise Unstageable("a row is changed while it is iterated over")
            return items

        return cursors.Listed(checked)

    def as_record(self) -> tuple[Form, tuple[Any, ...]]:
        return Form(dict, self.names()), self.values()


class RowKeys(Struct):
    """What `keys()` gives. Its one part is the row."""


class View(dicts.View):
    """What `values()` or `items()` gives."""


class Views(dicts.Views):
    def length(self, view: dicts.View) -> Any:
        return len(_row_of(view).names())


def _view(name: str) -> Callable[[StagedRow], View]:
    return lambda row, /: View(type(getattr({}, name)()), row, label=(name, id(row)))


def get(row: StagedRow, key: Any, default: Any = None, /) -> Any:
    return split(lambda one: row.look_up(one, row.value, lambda: default), key)


def as_dict(row: StagedRow, /) -> Any:
    """A new dict of every field."""
    return dicts.new_dict(*row.pairs())


def _row_of(value: Any) -> StagedRow:
    row: StagedRow = value if isinstance(value, StagedRow) else usable(value.parts[0])
    return row


class NamesOfFields(StagedType):
    def length(self, value: Any) -> Any:
        return len(_row_of(value).names())

    def cursor(self, value: Any) -> Any:
        names = (row := _row_of(value)).names()

        def checked() -> tuple[Any, ...]:
            if row.names() != names:
                raise Unstageable("a row gets a field while it is iterated over")
            return names

        return cursors.Listed(checked)

    def contains(self, container: Any, item: Any) -> Any:
        return _row_of(container).look_up(item, lambda name: True, lambda: False)


class StagedRows(NamesOfFields):
    methods = {
        dict.get: get,
        dict.keys: lambda row, /: RowKeys(type({}.keys()), row, label=id(row)),
        dict.values: _view("values"),
        dict.items: _view("items"),
        dict.copy: as_dict,
    }

    def get_item(self, row: StagedRow, key: Any) -> Any:
        return row.look_up(key, row.value, partial(dicts.raise_key_error, key))

    def set_item(self, row: StagedRow, key: Any, value: Any) -> None:
        row.look_up(key, lambda name: row.assign(name, value), partial(row.add, key, value))

    def del_item(self, row: StagedRow, key: Any) -> NoReturn:
        raise Unstageable("a row loses a field")


TYPES = [StagedRows(StagedRow), NamesOfFields(RowKeys), Views(View)]
