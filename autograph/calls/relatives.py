"""Lets functions that differ only in their numbers share traces.

An objective often decorates a new closure or partial each time that an optimiser calls it. From
the third of those on they share one cache, to which the function is one more argument.
"""

from collections.abc import Callable, Hashable
from typing import Any
from weakref import WeakValueDictionary

import numpy as np
from autograph_runtime.execute.keys import Identity
from autograph_runtime.execute.layout import Fixed, Record

from autograph.calls.parameters import fitter, numbers_key, open_argument
from autograph.calls.shelves import keep_until_collected
from autograph.calls.traces import TraceCache

_ALONE = 2  # relatives that have caches of their own
_MOST = 256  # families that are remembered
_SAMPLE = 64  # items that tell one large array from the next

# Both are keyed by hashes, and so hold none of the user's objects.
_seen: dict[Hashable, tuple[int, int]] = {}  # how many of a family, and the last one's numbers
_caches: WeakValueDictionary[Hashable, TraceCache] = WeakValueDictionary()


def shared_cache(function: Callable[..., Any], settings: Hashable) -> TraceCache | None:
    """That of the function's relatives with equal `settings`, if there have been enough."""
    layout, numbers = open_argument(function, Fixed(None)), list[Any]()
    if not fitter(layout)(function, numbers):
        return None
    family = hash(_outline(layout, numbers)), settings
    if not numbers:
        return None
    count, last = _seen.get(family, (0, None))
    if len(_seen) > _MOST:
        _seen.clear()
    these = hash((*numbers_key(numbers),))
    _seen[family] = (count := count + (these != last)), these
    if count <= _ALONE:
        return None
    if (cache := _caches.get(family)) is None:
        cache = _caches[family] = keep_until_collected(TraceCache(function))
    return cache


def _outline(part: Any, numbers: list[Any]) -> Hashable:
    """A layout or a key, less its ints and large arrays. `numbers` gains a sample of each array.

    Functions that differ in ints alone stay apart, since a constant int makes for quicker code.
    """
    match part:
        case Record(form, parts):
            return form, *(_outline(inner, numbers) for inner in parts)
        case Fixed():
            return _outline(part.key, numbers)
        case Identity(value=array) if type(array) is np.ndarray and array.dtype.kind in "fi":
            numbers.append(array.flat[:: 1 + array.size // _SAMPLE])
            return array.shape
        case tuple((cls, *rest)):
            return int if cls is int else (cls, *(_outline(inner, numbers) for inner in rest))
    return part  # type: ignore[no-any-return]
