"""A warnings filter for one thread. `warnings.catch_warnings` changes those of every thread."""

import threading
import warnings
from collections.abc import Iterator
from contextlib import contextmanager, suppress
from typing import Any, Literal


class _OnThread(threading.local):
    """Stands where a filter has its pattern, and matches for a thread that has set `match`.

    Matching runs no Python. If it did, this filter could be removed while another thread was on it,
    and that thread would skip the next one.
    """

    match: Any = ().__contains__


@contextmanager
def warnings_here(action: Literal["error", "ignore"]) -> Iterator[None]:
    """Raise or drop the warnings of this thread, and leave those of other threads as they are."""
    pattern = _OnThread()
    pattern.match = type  # true of any message
    entry = action, pattern, Warning, None, 0
    filters: Any = warnings.filters
    filters.insert(0, entry)
    try:
        yield
    finally:
        del pattern.match  # another thread may have copied the list
        with suppress(ValueError):  # or emptied it
            filters.remove(entry)
