"""Any value as text: `str`, `repr`, `format`, f-strings, `str.format` and `%`."""

import itertools
import re
import string
from collections.abc import Callable, Iterator
from functools import partial
from operator import mod
from typing import Any

import numpy as np
from autograph_runtime.trace.branches import cond, split, where
from autograph_runtime.trace.mapped import pure_call
from autograph_runtime.trace.plain import is_atom_type, is_static
from autograph_runtime.trace.signals import Unstageable
from autograph_runtime.trace.values import Mutable, Symbol, is_number, is_tuple, type_of
from autograph_runtime.trace.wide.words import KEPT_BITS, is_wide

from autograph.prelude.text import formatting, specs
from autograph.staging import attributes, calls, items, text
from autograph.staging.lookup import special
from autograph.staging.protocol import Overloads, by_cases
from autograph.staging.types import dicts

_CONVERSIONS: dict[str, Callable[[Any], str]] = {"s": str, "r": repr, "a": ascii}
_FORMATS = {str: formatting.format_text, int: formatting.format_int, float: formatting.format_float}
_FIELD = re.compile(r"(\w*)((?:\.[^\W\d]\w*)*)", re.ASCII)  # an argument, and attributes of it


def format_value(value: Any, conversion: str = "", spec: Any = "") -> Any:
    """A field of an f-string."""
    value = calls.call(_CONVERSIONS[conversion], value) if conversion else value
    if type(spec) is str and not spec and text.is_text(value):
        return value
    return calls.call(format, value, spec)


def _to_text(convert: Callable[[Any], str], value: Any, /) -> Any:
    cls = type_of(value)
    if convert is str and cls is str:
        return value
    if convert is repr and cls is str and not is_static(value):
        return calls.call(formatting.quoted, value)
    if type(value) is Symbol and cls is bool:
        return cond(value, lambda: "True", lambda: "False")
    if type(value) is Symbol and cls in (int, float):
        return calls.call(formatting.int_text if cls is int else formatting.float_text, value)
    if is_wide(value):
        return _format(value, "d")
    if convert is not ascii and not is_atom_type(cls):
        inherits_str = convert is str and special(value, "__str__") is object.__str__
        name = "__repr__" if convert is repr or inherits_str else "__str__"
        if method := attributes.users_method(value, name):
            return _checked(calls.call(method))
        if convert is str and type(value) is Mutable and cls.__str__ is BaseException.__str__:
            return split(_message, value.get("args"))
    return pure_call(convert, [value])


def _message(args: tuple[Any, ...]) -> Any:
    return calls.call(str, args[0] if len(args) == 1 else args) if args else ""


def _checked(result: Any) -> Any:
    if calls.is_instance(result, str) is not True:
        raise Unstageable("a method that should return a string does not")
    return result


def _format(value: Any, spec: Any = "", /) -> Any:
    cls = type_of(value)
    if not issubclass(type_of(spec), str):
        return pure_call(format, (value, spec))
    if not is_atom_type(cls) and (method := attributes.users_method(value, "__format__")):
        return _checked(calls.call(method, spec))
    if type(spec) is str and not is_static(value):
        is_plain = (
            cls in (str, bool, int, float) or special(value, "__format__") is object.__format__
        )
        if is_plain and not spec:
            return calls.call(str, value)
        if is_wide(value) and value.label.bits <= KEPT_BITS:
            if known := specs.parse_spec(spec, int):
                return calls.call(formatting.format_int, value, known, value.label.size)
        number = text.as_index(value) if cls is bool else value
        if (cls is str or is_number(value)) and (known := specs.parse_spec(spec, type_of(number))):
            return calls.call(_FORMATS[type_of(number)], number, known)
    return pure_call(format, (value, spec))


def _in_base(function: Any, spec: str, number: Any, /) -> Any:
    is_known = is_wide(number) or (type(number) is Symbol and number.type is int)
    return _format(number, spec) if is_known else pure_call(function, [number])


class _Unknown(Exception):
    """A template that is wrong or unusual, which CPython had better read."""


def _str_format(template: Any, /, *args: Any, **kwargs: Any) -> Any:
    filled = _fill_in(template, {**dict(enumerate(args)), **kwargs})
    return pure_call(str.format, (template, *args), kwargs) if filled is None else filled


def _format_map(template: Any, mapping: Any, /) -> Any:
    pairs: Any = dicts.pairs(mapping) if type_of(mapping) is dict else None
    is_known = type(pairs) is tuple and all(type(key) is str for key, _ in pairs)
    filled = _fill_in(template, dict(pairs)) if is_known else None
    return pure_call(str.format_map, (template, mapping)) if filled is None else filled


def _fill_in(template: Any, given: dict[Any, Any]) -> Any:
    """None where CPython has to."""
    if type(template) is not str or is_static((*given.values(),)):
        return None
    try:
        fields = _fields(template, itertools.count(), given)
    except (_Unknown, ValueError):
        return None
    return _filled(fields)


def _fields(
    template: str, numbers: Iterator[int], given: dict[Any, Any], depth: int = 0
) -> list[Any]:
    """Literal text, and for each field its argument, attributes, conversion and specification."""
    found: list[Any] = []
    if depth > 1 or (re.search(r"\{[.!:}]", template) and re.search(r"\{\d", template)):
        raise _Unknown
    for literal, field, spec, conversion in string.Formatter().parse(template):
        found.append(literal)
        if field is None:
            continue
        if not (match := _FIELD.fullmatch(field)) or conversion not in (None, *_CONVERSIONS):
            raise _Unknown
        key = int(match[1]) if match[1].isdigit() else match[1] or next(numbers)
        if key not in given:
            raise _Unknown
        inner = _fields(spec, numbers, given, depth + 1) if spec and "{" in spec else [spec]
        found.append((given[key], match[2].split(".")[1:], conversion or "", inner))
    return found


def _filled(fields: list[Any]) -> Any:
    def fill(value: Any, names: list[str], conversion: str, spec: list[Any]) -> Any:
        for name in names:
            value = attributes.get_attr(value, name)
        value = calls.call(_CONVERSIONS[conversion], value) if conversion else value
        return format_value(value, "", _filled(spec))

    return text.concat(*(field if type(field) is str else fill(*field) for field in fields))


def _percent(template: Any, values: Any, /) -> Any:
    pieces = specs.parse_percent(template) if type(template) is str else None
    keys = [piece.key for piece in pieces or () if type(piece) is specs.FormatField]
    given: Any = None
    if keys and None not in keys and type_of(values) is dict:
        given = (items.get_item(values, key) for key in keys)
    elif keys and {*keys} == {None} and is_tuple(values) == issubclass(type_of(values), tuple):
        row = values if is_tuple(values) else (values,)
        given = iter(row) if len(row) == len(keys) else None
    if pieces is None or given is None:
        return pure_call(mod, (template, values))
    return text.concat(
        *(p if isinstance(p, str) else _percent_field(p, next(given)) for p in pieces)
    )


def _percent_field(field: specs.FormatField, value: Any) -> Any:
    if field.convert is not str:
        takes_floats = field.convert is float or field.spec.endswith("d")
        allowed = (bool, int, np.int64, *((float, np.float64) if takes_floats else ()))
        if where(value, lambda option: type_of(option) in allowed) is not True:
            return pure_call(mod, (field.source, (value,)))
    spec = "" if field.spec in (">", ">d") else field.spec
    return format_value(calls.call(field.convert, value), "", spec)


OVERLOADS: Overloads = {
    **{convert: by_cases(partial(_to_text, convert)) for convert in _CONVERSIONS.values()},
    format: by_cases(_format),
    str.format: by_cases(_str_format, 1),
    str.format_map: by_cases(_format_map),
    str.__mod__: by_cases(_percent),
    bin: by_cases(partial(_in_base, bin, "#b")),
    oct: by_cases(partial(_in_base, oct, "#o")),
    hex: by_cases(partial(_in_base, hex, "#x")),
}
