"""Sets. One that the trace made is kept as a dict whose values are None."""

from typing import Any

from autograph_runtime.trace.branches import split
from autograph_runtime.trace.values import ITEMS, Mutable

from autograph.staging import containers, iteration
from autograph.staging.protocol import Overloads, StagedType
from autograph.staging.types import dicts


def new_set(*items: Any) -> Mutable:
    return collect_set(items)


def collect_set(iterable: Any = (), /) -> Mutable:
    result = Mutable(set, {ITEMS: ()})
    iteration.for_each(iterable, lambda item: dicts.store(result, item, None))
    return result


def in_any_order(iterable: Any) -> Any:
    """`iterable`, for a use to which the order of a set makes no difference."""
    if type(iterable) is Mutable and iterable.type is set:
        return split(lambda pairs: tuple(key for key, _ in pairs), dicts.pairs(iterable))
    return iterable


class Sets(StagedType):
    methods = {
        set.add: lambda owner, item, /: dicts.store(owner, item, None),
        set.discard: lambda owner, item, /: dicts.pop(owner, item, lambda: None),
    }

    def length(self, members: Any) -> Any:
        return containers.size(members)

    def cursor(self, members: Any) -> Any:
        """Only a real set knows its order."""
        return NotImplemented if type(members) is Mutable else dicts.view_cursor(members, "keys")

    def contains(self, members: Any, item: Any) -> Any:
        return dicts.look_up(members, item, lambda: False, wanted=False)


TYPES = [Sets(set, frozenset)]
OVERLOADS: Overloads = {set: collect_set}
