"""Strings and bytes, and the formatting of any value."""

from collections.abc import Callable
from functools import partial
from operator import getitem
from typing import Any

from autograph_runtime.trace.branches import split
from autograph_runtime.trace.mapped import mapped, pure_call
from autograph_runtime.trace.plain import is_atom_type
from autograph_runtime.trace.signals import Unstageable
from autograph_runtime.trace.values import Mutable, Symbol, is_number, type_of

from autograph.staging import attributes, calls, containers, cursors
from autograph.staging.lookup import special
from autograph.staging.protocol import Overloads, StagedType
from autograph.staging.types import tuples

_CONVERSIONS: dict[str, Callable[[Any], str]] = {"s": str, "r": repr, "a": ascii}


def concat(*parts: Any) -> Any:
    def join(*parts: Any) -> Any:
        symbols = [part for part in parts if type(part) is Symbol]
        if not symbols or len(parts) == 1:
            return parts[0] if symbols else "".join(parts)
        escaped = ("%s" if type(part) is Symbol else part.replace("%", "%%") for part in parts)
        return mapped(partial(_fill, "".join(escaped)), symbols, example="", total=True)

    return split(join, *parts)


def _fill(template: str, *texts: str) -> str:
    return template % texts


def to_text(convert: Callable[[Any], str], value: Any) -> Any:
    """`str(value)`, `repr(value)` or `ascii(value)`."""

    def apply(one: Any) -> Any:
        cls = type_of(one)
        if convert is str and cls is str:
            return one
        if type(one) is Symbol and is_number(one):
            return mapped(convert, [one], example="", total=True)
        if convert is not ascii and not is_atom_type(cls):
            if method := _text_method(one, convert):
                return _checked(calls.call(method))
            if convert is str and type(one) is Mutable and cls.__str__ is BaseException.__str__:
                return split(_message, one.get("args"))
        return pure_call(convert, [one])

    return split(apply, value)


def _text_method(value: Any, convert: Callable[[Any], str]) -> Any:
    if convert is str and special(value, "__str__") is not object.__str__:
        return attributes.users_method(value, "__str__")
    return attributes.users_method(value, "__repr__")


def _message(args: tuple[Any, ...]) -> Any:
    return to_text(str, args[0] if len(args) == 1 else args) if args else ""


def _checked(text: Any) -> Any:
    if calls.is_instance(text, str) is not True:
        raise Unstageable("a method that should return a string does not")
    return text


def format_value(value: Any, conversion: str = "", spec: Any = "") -> Any:
    return split(_format, to_text(_CONVERSIONS[conversion], value) if conversion else value, spec)


def _format(value: Any, spec: Any) -> Any:
    cls, is_bare = type_of(value), type(spec) is str and not spec
    if not is_atom_type(cls) and (method := attributes.users_method(value, "__format__")):
        return _checked(calls.call(method, spec))
    if is_bare and (cls is str or special(value, "__format__") is object.__format__):
        return to_text(str, value)
    if type(value) is Symbol and cls in (bool, int, float) and type(spec) is str:
        if not spec.endswith(("c", "n")):  # these depend on the value, or on the locale
            return mapped(
                format, (value, spec), example=pure_call(format, (cls(), spec)), total=True
            )
    return pure_call(format, (value, spec))


def _format_function(value: Any, spec: Any = "", /) -> Any:
    return format_value(value, "", spec) if calls.is_instance(spec, str) is True else NotImplemented


def _join(separator: Any, iterable: Any, /) -> Any:
    return containers.with_items(lambda found: pure_call(str.join, (separator, found)), iterable)


class Strings(StagedType):
    methods = {str.join: _join}

    def cursor(self, text: Any) -> Any:
        if type(text) is not Symbol:
            return cursors.Listed(partial(tuple, text))
        if text.type is bytes:
            return NotImplemented
        size = mapped(len, [text], example=0, total=True)
        return cursors.Computed(size, lambda index: mapped(getitem, (text, index), example="a"))

    def get_item(self, text: Any, key: Any) -> Any:
        is_short = type(text) is str and len(text) <= 64 and type_of(key) is int
        return tuples.item_at(key, tuple(text)) if is_short else NotImplemented


TYPES = [Strings(str, bytes)]
OVERLOADS: Overloads = {
    str: lambda value, /: to_text(str, value),
    repr: lambda value, /: to_text(repr, value),
    format: _format_function,
}
