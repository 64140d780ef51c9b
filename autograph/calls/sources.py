"""Sends the source of functions along when they are pickled by value."""

import functools
import gc
import linecache
import sys
import zlib
from collections.abc import Hashable, Iterable, Iterator
from types import CellType, CodeType, FunctionType, MethodType
from typing import Any

from autograph.converter.source import all_code

_HOLDERS = (tuple, list, dict, CellType, MethodType, functools.partial)
_DESCRIPTORS = (property, staticmethod, classmethod)


class WithSource:
    """Unpickles as `value`, whose functions can still be traced.

    A function that goes by value loses its source, and under cloudpickle its file name too.
    """

    def __init__(self, value: Any) -> None:
        self._value = value

    def __reduce__(self) -> tuple[Any, ...]:
        files = {_mark(f.__code__): f.__code__.co_filename for f in _travellers(self._value)}
        texts = {file: linecache.getlines(file) for file in sorted(set(files.values()))}
        return with_source, (self._value, files, texts)


def with_source(value: Any, files: dict[Hashable, str], texts: dict[str, list[str]]) -> Any:
    for function in _travellers(value):
        file = files.get(_mark(function.__code__))
        if file and (texts[file] or file.startswith("<")):  # generated methods are known by that
            name = _register(file, texts[file]) if texts[file] else file
            if function.__code__.co_filename != name:
                function.__code__ = _moved(function.__code__, name)
    return value


def _register(file: str, lines: list[str]) -> str:
    """Make `lines` the text of a file name: of `file` itself, unless it has another here."""
    if linecache.getlines(file) not in ([], lines):
        file += f"#{zlib.crc32(ascii(lines).encode()):x}"
    if linecache.getlines(file) != lines:
        linecache.cache[file] = (sum(map(len, lines)), None, lines, file)
    return file


def _moved(code: CodeType, file: str) -> CodeType:
    constants = [_moved(c, file) if isinstance(c, CodeType) else c for c in code.co_consts]
    return code.replace(co_filename=file, co_consts=tuple(constants))


def _mark(code: CodeType) -> Hashable:
    """What tells a piece of code from others, in any process."""
    atoms = [repr(c) for c in code.co_consts if isinstance(c, int | float | str)]
    return code.co_qualname, code.co_firstlineno, code.co_code, *code.co_names, *atoms


def _travellers(root: Any) -> Iterator[FunctionType]:
    """The functions that go by value with `root`. A vectorized one looks after its own."""
    seen, pending = {}, [root]
    while pending:
        if id(value := pending.pop()) not in seen:
            seen[id(value)] = value
            if not isinstance(value, FunctionType | type) or travels(value):
                pending += _reached_from(value)
                if isinstance(value, FunctionType):
                    yield value


def _reached_from(value: Any) -> Iterable[Any]:
    if isinstance(value, FunctionType):
        names = (name for code in all_code(value.__code__) for name in code.co_names)
        used = map(value.__globals__.get, names)
        return [*used, value.__closure__, value.__defaults__, value.__kwdefaults__]
    if isinstance(value, type):
        return [*vars(value).values(), *value.__bases__]
    if isinstance(value, _HOLDERS + _DESCRIPTORS) or travels(type(value)):
        return [type(value), *gc.get_referents(value)]
    return ()


def travels(value: Any) -> bool:
    """Whether a function or class goes by value, as another process could not import it."""
    module = getattr(value, "__module__", None)
    if module == "builtins" and isinstance(value, type):
        return False
    cloudpickle = sys.modules.get("cloudpickle")
    by_value = ["__main__", *(cloudpickle.list_registry_pickle_by_value() if cloudpickle else ())]
    registered = any(f"{module}.".startswith(f"{name}.") for name in by_value)
    return registered or named(value) is not value


def named(value: Any) -> Any:
    """What is found under the value's own name."""
    try:
        module = sys.modules[value.__module__]
        return functools.reduce(getattr, value.__qualname__.split("."), module)
    except (KeyError, AttributeError):
        return None
