"""Classes and cases of all code points, as the running CPython has them."""

import sys
from collections.abc import Callable
from functools import cache

import numpy as np

from autograph.prelude.memory import Table

#: In a table of cases: the character becomes several, or depends on its neighbours.
IRREGULAR = 1 << 30

_BLOCK = 1024


@cache
def every_character() -> str:
    codes = np.arange(sys.maxunicode + 1, dtype="<u4")
    return codes.tobytes().decode("utf-32-le", "surrogatepass")


@cache
def cased_points() -> list[int]:
    """The code points that some change of case changes."""
    characters, found = every_character(), []
    for start in range(0, len(characters), _BLOCK):
        if _has_case(block := characters[start : start + _BLOCK]):  # most scripts have none
            found += [point for point, c in enumerate(block, start) if _has_case(c)]
    return found


def _has_case(text: str) -> bool:
    return not text.lower() == text == text.upper()


def _members(test: Callable[[str], bool]) -> Table:
    return Table(lambda: np.frombuffer(bytes(map(test, every_character())), bool))


def _shifts(convert: Callable[[str], str]) -> Table:
    """What `convert` adds to each code point."""

    def make() -> np.ndarray:
        shifts = np.zeros(cased_points()[-1] + 2, np.int32)
        for point in cased_points():
            alone = convert(character := chr(point))
            is_regular = len(alone) == 1 and character != "\N{GREEK CAPITAL LETTER SIGMA}"
            shifts[point] = ord(alone) - point if is_regular else IRREGULAR
        return shifts

    return Table(make)


ALNUM = _members(str.isalnum)
ALPHA = _members(str.isalpha)
DECIMAL = _members(str.isdecimal)
DIGIT = _members(str.isdigit)
NUMERIC = _members(str.isnumeric)
PRINTABLE = _members(str.isprintable)
SPACE = _members(str.isspace)
LOWER = _members(str.islower)
UPPER = _members(str.isupper)
CAPITAL = _members(str.istitle)  # upper case or title case
NAME_START = _members(str.isidentifier)
NAME_PART = _members(lambda character: ("a" + character).isidentifier())
LINE_BREAK = _members(lambda character: character.splitlines() == [""])

TO_LOWER = _shifts(str.lower)
TO_UPPER = _shifts(str.upper)
TO_TITLE = _shifts(str.title)
TO_FOLDED = _shifts(str.casefold)
TO_SWAPPED = _shifts(str.swapcase)
