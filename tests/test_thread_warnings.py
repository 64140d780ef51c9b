"""A filter for one thread, as the others meet it."""

import sys
import warnings
from concurrent.futures import ThreadPoolExecutor

import pytest
from autograph_runtime.thread_warnings import warnings_here


def test_another_thread_gets_past_it_without_running_python():
    """Or the filter could be removed meanwhile, and that thread would skip its own."""

    def warn():
        events = []
        sys.setprofile(lambda frame, event, argument: events.append(event))
        warnings.warn("there", stacklevel=1)
        sys.setprofile(None)
        return events

    with warnings.catch_warnings(action="ignore"), warnings_here("error"):
        with ThreadPoolExecutor(1) as pool:
            assert "call" not in pool.submit(warn).result()
        with pytest.raises(UserWarning):
            warnings.warn("", stacklevel=1)


def test_a_copy_of_it_ends_with_it():
    with warnings.catch_warnings(action="ignore"):
        with warnings_here("error"):
            copied = [*warnings.filters]
        warnings.filters[:] = copied
        assert warnings.warn("later", stacklevel=1) is None
