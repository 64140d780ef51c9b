"""Lets functions that differ only in their numbers share traces.

An objective often decorates a new closure or partial each time that an optimiser calls it. From
the third of those on they share one cache, to which the function is one more argument.
"""

from collections.abc import Callable, Hashable
from typing import Any
from weakref import WeakValueDictionary

from autograph_runtime.execute.layout import Fixed

from autograph.calls.parameters import Opening, numbers_key, open_argument
from autograph.calls.traces import TraceCache, keep_until_collected

_ALONE = 2  # relatives that have caches of their own
_MOST = 256  # families that are remembered

# Both are keyed by hashes, and so hold none of the user's objects.
_seen: dict[Hashable, tuple[int, int]] = {}  # how many of a family, and the last one's numbers
_caches: WeakValueDictionary[Hashable, TraceCache] = WeakValueDictionary()


def shared_cache(function: Callable[..., Any], settings: Hashable) -> TraceCache | None:
    """That of the function's relatives with equal `settings`, if there have been enough."""
    layout = open_argument(function, Fixed(None))
    if not layout.width or (opened := Opening(layout, is_first=True).column(function)) is None:
        return None
    family, numbers = (hash(layout), settings), hash((*numbers_key(opened.uniforms),))
    count, last = _seen.get(family, (0, None))
    if len(_seen) > _MOST:
        _seen.clear()
    _seen[family] = (count := count + (numbers != last)), numbers
    if count <= _ALONE:
        return None
    if (cache := _caches.get(family)) is None:
        cache = _caches[family] = keep_until_collected(TraceCache(function))
    return cache
