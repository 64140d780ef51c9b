"""A warnings filter for one thread. `warnings.catch_warnings` changes those of every thread."""

import threading
import warnings
from collections.abc import Iterator
from contextlib import contextmanager, suppress
from typing import Any, Literal


class _OnThread:
    """Stands where a filter has its pattern, and matches what one thread says while it is live."""

    def __init__(self) -> None:
        self.thread: int | None = threading.get_ident()

    def match(self, message: str) -> bool:
        return self.thread == threading.get_ident()


@contextmanager
def warnings_here(action: Literal["error", "ignore"]) -> Iterator[None]:
    """Raise or drop the warnings of this thread, and leave those of other threads as they are."""
    pattern = _OnThread()
    entry = action, pattern, Warning, None, 0
    filters: Any = warnings.filters
    filters.insert(0, entry)
    try:
        yield
    finally:
        pattern.thread = None  # another thread may have copied the list
        with suppress(ValueError):  # or emptied it
            filters.remove(entry)
