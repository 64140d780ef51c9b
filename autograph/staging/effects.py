"""Effects that are known to change nothing but their target, and to run none of the user's code.

Lanes that reach one replay, as for any effect. A trace under `PastEffects` leaves them out and
goes on, so that running it shows which of those replays can do nothing else.
"""

import io
import logging
import sys
from collections import deque
from collections.abc import Callable, Mapping, Sequence
from functools import partial
from typing import Any

import numpy as np
from autograph_runtime.trace.branches import where
from autograph_runtime.trace.hints import PastEffects
from autograph_runtime.trace.tracer import current
from autograph_runtime.trace.values import is_tuple, type_of

_LOG = logging.Logger._log  # which each level's method calls, if that level is enabled
_PLAIN = (type(None), bool, int, float, complex, str, np.bool_, np.int64, np.float64)
_BUFFERS = (io.BufferedWriter, io.BufferedRandom)
_LOGGERS = (logging.Logger, logging.RootLogger)
_HANDLERS = (logging.StreamHandler, logging.FileHandler, type(logging.lastResort))


def skips_call(function: Any, args: Sequence[Any], kwargs: Mapping[str, Any]) -> bool:
    """Whether to leave out this call, which returns None."""
    if function is print:
        options = dict(kwargs)
        file = options.pop("file", None)
        # A handler could catch its error, and go on by a path that is not traced.
        if not _is_asked() or current().path.handlers or not _are_plain(*args, *options.values()):
            return False
        return _stays(_prints_plainly, file)
    if kwargs or len(args) < 2:
        return False
    if function is _LOG:
        return _is_asked() and _are_plain(*args[1:]) and _stays(_logs_plainly, args[0])
    if function is list.append or function is deque.append:
        return len(args) == 2 and _writes(args[0], list if function is list.append else deque)
    return function is set.add and len(args) == 2 and _writes(args[0], set, args[1])


def skips_assignment(container: Any, key: Any) -> bool:
    """Whether to leave out `container[key] = ...`."""
    return _writes(container, dict, key)


def _is_asked() -> bool:
    """Note that a known effect is met. Return whether this trace is to go past it."""
    assumptions = current().assumptions
    assumptions.guards.meets_known_effects = True
    return PastEffects() in assumptions.hints


def _stays(is_plain: Callable[[Any], bool], target: Any) -> bool:
    return bool(current().assumptions.read(target, is_plain, partial(is_plain, target)))


def _writes(target: Any, cls: type, *keys: Any) -> bool:
    if type(target) is not cls or not _is_asked() or not _are_plain(*keys):
        return False
    current().assumptions.guards.written.append(target)
    return True


def _are_plain(*values: Any) -> bool:
    """Whether printing, hashing and comparing these is all C's work."""

    def is_plain(value: Any) -> bool:
        if is_tuple(value):
            return type(value) is tuple and _are_plain(*value)
        return type_of(value) in _PLAIN

    return all(where(value, is_plain) is True for value in values)


def _prints_plainly(file: Any) -> bool:
    return _is_plain_stream(sys.stdout if file is None else file)


def _is_plain_stream(stream: Any) -> bool:
    if type(stream) not in (io.StringIO, io.TextIOWrapper) or vars(stream).keys() - {"mode"}:
        return False
    below: Any = getattr(stream, "buffer", None)
    below = below.raw if type(below) in _BUFFERS else below
    return below is None or type(below) in (io.FileIO, io.BytesIO)


def _logs_plainly(logger: Any) -> bool:
    """Whether its records meet only the standard library's own classes."""
    handlers: list[Any] = []
    while logger is not None:
        if type(logger) not in _LOGGERS or logger.filters:
            return False
        handlers += logger.handlers
        logger = logger.parent if logger.propagate else None
    is_standard = logging.getLogRecordFactory() is logging.LogRecord
    return is_standard and all(map(_is_plain_handler, handlers or [logging.lastResort]))


def _is_plain_handler(handler: Any) -> bool:
    if type(handler) not in _HANDLERS:
        return type(handler) is logging.NullHandler and not handler.filters
    is_standard = handler.formatter is None or type(handler.formatter) is logging.Formatter
    return is_standard and not handler.filters and _is_plain_stream(handler.stream)
