"""Format specifications and `%` templates. They are constants, so this code is run, not traced."""

import re
from typing import NamedTuple

_SPEC = re.compile(
    r"(?:(?P<fill>.)?(?P<align>[<>=^]))?(?P<sign>[-+ ])?(?P<alternate>#)?(?P<zero>0)?"
    r"(?P<width>\d{1,4})?(?P<separator>[,_])?(?:\.(?P<precision>\d{1,4}))?(?P<style>[a-zA-Z%])?",
    re.ASCII | re.DOTALL,
)
_FIELD = re.compile(
    r"%(?:\((?P<key>[^()]*)\))?(?P<flags>[-+ 0]*)(?P<width>\d{1,4})?"
    r"(?:\.(?P<precision>\d{1,4}))?(?P<style>.?)",
    re.ASCII | re.DOTALL,
)

_BASES = {"": 10, "d": 10, "b": 2, "o": 8, "x": 16, "X": 16}
_FIXED_POINT, _SCIENTIFIC = ("f", "F", "%"), ("e", "E", "g", "G")
_MOST_PLACES, _MOST_SCIENTIFIC_PLACES = 15, 13


class Spec(NamedTuple):
    """A specification with its defaults filled in."""

    style: str
    fill: str
    align: str
    width: int
    precision: int  # or -1
    plus: str  # what stands before a number that is not negative
    prefix: str
    separator: str
    base: int

    @property
    def is_fixed_point(self) -> bool:
        return self.style in _FIXED_POINT

    @property
    def is_scientific(self) -> bool:
        """Whether it counts significant digits."""
        return self.style in _SCIENTIFIC


def parse_spec(text: str, cls: type) -> Spec | None:
    """The specification for a `str`, `int` or `float`, if it is valid and the prelude knows it."""
    found = _SPEC.fullmatch(text)
    if not found or cls not in (str, int, float):
        return None
    try:
        format(cls(), text)
    except ValueError:
        return None
    field = found.groupdict("")
    style, is_number = field["style"], cls is not str
    default_align = ("=" if field["zero"] else ">") if is_number else "<"
    spec = Spec(
        style=style,
        fill=field["fill"] or field["zero"] or " ",
        align=field["align"] or default_align,
        width=int(field["width"] or 0),
        precision=int(field["precision"] or (6 if style in _FIXED_POINT + _SCIENTIFIC else -1)),
        plus=field["sign"].strip("-"),
        prefix="0" + style if field["alternate"] and _BASES.get(style, 10) != 10 else "",
        separator=field["separator"],
        base=_BASES.get(style, 10),
    )
    if spec.separator and (spec.fill, spec.align) == ("0", "="):  # the padding is grouped too
        return None
    if spec.is_fixed_point or spec.is_scientific:
        most = _MOST_PLACES if spec.is_fixed_point else _MOST_SCIENTIFIC_PLACES
        return spec if spec.precision <= most and not field["alternate"] else None
    if cls is float:
        return spec if (style, spec.precision, field["alternate"]) == ("", -1, "") else None
    return spec if cls is str or style in _BASES else None


class FormatField(NamedTuple):
    """`format(convert(value), spec)`, for the next value or the one under `key`."""

    key: str | None
    convert: type  # `str` takes any value, `int` an int or bool, and `float` any of the three
    spec: str
    source: str  # the field as it was written, without its key


def parse_percent(template: str) -> list[str | FormatField] | None:
    """The literal text and the fields of `template % values`, if all of them are known here."""
    parts: list[str | FormatField] = []
    end = 0
    for found in _FIELD.finditer(template):
        part = "%" if found[0] == "%%" else _field(found)
        if part is None:
            return None
        parts += template[end : found.start()], part
        end = found.end()
    return [part for part in (*parts, template[end:]) if part]


def _field(found: re.Match[str]) -> FormatField | None:
    flags, style, width = found["flags"], found["style"], found["width"] or ""
    precision = f".{found['precision']}" if found["precision"] else ""
    align = "<" if "-" in flags else ">"
    source = f"%{flags}{width}{precision}{style}"
    if style == "s":
        return FormatField(found["key"], str, align + width + precision, source)
    sign = "+" if "+" in flags else " " if " " in flags else ""
    layout = ("0=" if "0" in flags and align == ">" else align) + sign + width
    if style in ("f", "F", *_SCIENTIFIC):
        return FormatField(found["key"], float, layout + precision + style, source)
    if style in ("d", "i", "u", "o", "x", "X") and not precision:
        return FormatField(found["key"], int, layout + ("d" if style in "iu" else style), source)
    return None
