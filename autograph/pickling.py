"""Pickles a vectorized function: by name where another process can import it, else by value."""

import copyreg
import functools
import gc
import linecache
import sys
import zlib
from collections.abc import Hashable, Iterable, Iterator
from types import CellType, CodeType, FunctionType, MethodType
from typing import Any

from autograph.function import Vectorized

_HOLDERS = (tuple, list, dict, CellType, MethodType, functools.partial)
_DESCRIPTORS = (property, staticmethod, classmethod)


def reduce(function: Vectorized[..., Any]) -> str | tuple[Any, ...]:
    if not _travels(function):
        return function.__qualname__
    original = function._portable if _named(function) is function else function.__wrapped__
    names = {k: v for k, v in vars(function).items() if k in ("__name__", "__qualname__")}
    state = WithSource(original), function._options, function._conventions, names
    # As state, not as arguments, because a recursive function refers to itself.
    return copyreg.__newobj__, (Vectorized,), state  # type: ignore[attr-defined]


def restore(function: Vectorized[..., Any], state: tuple[Any, ...]) -> None:
    original, options, conventions, names = state
    Vectorized.__init__(function, original, options, conventions)
    vars(function).update(names)


def portable(function: Vectorized[..., Any]) -> Any:
    """A copy of the original under a name that leads to it, as the decorator has taken its own.

    `pickle` saves that name, while `cloudpickle` saves the code.
    """
    original = function.__wrapped__
    if not isinstance(original, FunctionType):
        return original
    twin = FunctionType(original.__code__, original.__globals__, closure=original.__closure__)
    for name in (*functools.WRAPPER_ASSIGNMENTS, "__defaults__", "__kwdefaults__", "__dict__"):
        setattr(twin, name, getattr(original, name))
    twin.__qualname__ = f"{function.__qualname__}._portable"
    return twin


class WithSource:
    """Unpickles as `value`, whose functions can still be traced.

    A function that goes by value loses its source, and under cloudpickle its file name too.
    """

    def __init__(self, value: Any) -> None:
        self._value = value

    def __reduce__(self) -> tuple[Any, ...]:
        files = {_mark(f.__code__): f.__code__.co_filename for f in _travellers(self._value)}
        texts = {file: linecache.getlines(file) for file in sorted(set(files.values()))}
        return _with_source, (self._value, files, texts)


def _with_source(value: Any, files: dict[Hashable, str], texts: dict[str, list[str]]) -> Any:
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
            if not isinstance(value, FunctionType | type) or _travels(value):
                pending += _reached_from(value)
                if isinstance(value, FunctionType):
                    yield value


def _reached_from(value: Any) -> Iterable[Any]:
    if isinstance(value, FunctionType):
        used = [value.__globals__.get(name) for name in _global_names(value.__code__)]
        return [*used, value.__closure__, value.__defaults__, value.__kwdefaults__]
    if isinstance(value, type):
        return [*vars(value).values(), *value.__bases__]
    if isinstance(value, _HOLDERS + _DESCRIPTORS) or _travels(type(value)):
        return [type(value), *gc.get_referents(value)]
    return ()


def _global_names(code: CodeType) -> Iterator[str]:
    yield from code.co_names
    for constant in code.co_consts:
        if isinstance(constant, CodeType):
            yield from _global_names(constant)


def _travels(value: Any) -> bool:
    """Whether a function or class goes by value, as another process could not import it."""
    module = getattr(value, "__module__", None)
    if module == "builtins" and isinstance(value, type):
        return False
    cloudpickle = sys.modules.get("cloudpickle")
    by_value = ["__main__", *(cloudpickle.list_registry_pickle_by_value() if cloudpickle else ())]
    registered = any(f"{module}.".startswith(f"{name}.") for name in by_value)
    return registered or _named(value) is not value


def _named(value: Any) -> Any:
    """What is found under the value's own name."""
    try:
        module = sys.modules[value.__module__]
        return functools.reduce(getattr, value.__qualname__.split("."), module)
    except (KeyError, AttributeError):
        return None
