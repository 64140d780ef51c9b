"""The methods of `str` that change or test the case and class of its characters."""

from collections.abc import Callable

from autograph.prelude.memory import Table, code, finish, in_cpython, lookup, put, reserve, view
from autograph.prelude.text import characters
from autograph.prelude.text.characters import CAPITAL, IRREGULAR, LOWER, TO_LOWER, TO_TITLE, UPPER


def upper(text: str, /) -> str:
    return _shifted(text, characters.TO_UPPER, str.upper)


def lower(text: str, /) -> str:
    return _shifted(text, TO_LOWER, str.lower)


def casefold(text: str, /) -> str:
    return _shifted(text, characters.TO_FOLDED, str.casefold)


def swapcase(text: str, /) -> str:
    return _shifted(text, characters.TO_SWAPPED, str.swapcase)


def title(text: str, /) -> str:
    out, most, in_word = reserve(len(text)), 0, False
    for i in range(len(text)):
        point = code(text, i)
        shift = lookup(TO_LOWER, point) if in_word else lookup(TO_TITLE, point)
        put(out, i, point + shift)
        most, in_word = max(most, shift), lookup(LOWER, point) | lookup(CAPITAL, point)
    return in_cpython(str, str.title, text) if most == IRREGULAR else finish(out, len(text))


def capitalize(text: str, /) -> str:
    out, most = reserve(len(text)), 0
    for i in range(len(text)):
        point = code(text, i)
        shift = lookup(TO_LOWER, point) if i else lookup(TO_TITLE, point)
        put(out, i, point + shift)
        most = max(most, shift)
    return in_cpython(str, str.capitalize, text) if most == IRREGULAR else finish(out, len(text))


def _shifted(text: str, shifts: Table, real: Callable[[str], str]) -> str:
    out, most = reserve(len(text)), 0
    for i in range(len(text)):
        point = code(text, i)
        shift = lookup(shifts, point)
        put(out, i, point + shift)
        most = max(most, shift)
    return in_cpython(str, real, text) if most == IRREGULAR else finish(out, len(text))


def isalnum(text: str, /) -> bool:
    return (len(text) > 0) & _all_in(text, characters.ALNUM)


def isalpha(text: str, /) -> bool:
    return (len(text) > 0) & _all_in(text, characters.ALPHA)


def isdecimal(text: str, /) -> bool:
    return (len(text) > 0) & _all_in(text, characters.DECIMAL)


def isdigit(text: str, /) -> bool:
    return (len(text) > 0) & _all_in(text, characters.DIGIT)


def isnumeric(text: str, /) -> bool:
    return (len(text) > 0) & _all_in(text, characters.NUMERIC)


def isspace(text: str, /) -> bool:
    return (len(text) > 0) & _all_in(text, characters.SPACE)


def isprintable(text: str, /) -> bool:
    return _all_in(text, characters.PRINTABLE)


def isidentifier(text: str, /) -> bool:
    if len(text) == 0 or not lookup(characters.NAME_START, code(text, 0)):
        return False
    return _all_in(view(text, 1, len(text)), characters.NAME_PART)


def isascii(text: str, /) -> bool:
    bits = 0
    for i in range(len(text)):
        bits |= code(text, i)
    return bits < 128


def islower(text: str, /) -> bool:
    some, other = False, False
    for i in range(len(text)):
        point = code(text, i)
        some, other = some | lookup(LOWER, point), other | lookup(CAPITAL, point)
    return some > other


def isupper(text: str, /) -> bool:
    some, other = False, False
    for i in range(len(text)):
        point = code(text, i)
        is_upper = lookup(UPPER, point)
        some |= is_upper
        other |= lookup(LOWER, point) | (lookup(CAPITAL, point) > is_upper)
    return some > other


def istitle(text: str, /) -> bool:
    some, wrong, in_word = False, False, False
    for i in range(len(text)):
        point = code(text, i)
        is_capital, is_lower = lookup(CAPITAL, point), lookup(LOWER, point)
        wrong |= is_capital if in_word else is_lower
        in_word = is_capital | is_lower
        some |= in_word
    return some > wrong


def _all_in(text: str, members: Table) -> bool:
    i = 0
    while i < len(text) and lookup(members, code(text, i)):
        i += 1
    return i == len(text)
