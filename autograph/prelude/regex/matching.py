"""Matching by an automaton's tables. *Spans* are the start and end of each group, or -1 twice."""

import re
from collections.abc import Callable, Iterator
from typing import Any, NamedTuple, TypeVar

from autograph.prelude.memory import Buffer, code, fill, finish, get, put, reserve, view
from autograph.prelude.regex import runs
from autograph.prelude.regex.automaton import (
    BOUNDS,
    CLASSES,
    DIRECT,
    EDGE_CLASS,
    LAST_NEWLINE_CLASS,
    ORIGINS,
    PREFIX,
    RANGE_CLASSES,
    STARTS,
    STEPS,
    THREAD_BITS,
    THREADS,
    Automaton,
)
from autograph.prelude.text.building import appended
from autograph.prelude.text.searching import scan

T = TypeVar("T")

_EDGE_BITS = 24  # of a word in the trail, whose others are the position in the text


class AllMatches(NamedTuple):
    """In place of an automaton: the `listing` of all the matches that `re` found."""

    spans: str
    groups: int
    certain: tuple[int, ...] = (0,)


Finder = Automaton | runs.ClassRun | AllMatches


def listing(pattern: re.Pattern[str], text: str) -> str:
    """Each bound, plus one, as two characters. This is run, and hands over one object in all."""
    bounds = (
        bound + 1 for found in pattern.finditer(text) for span in found.regs for bound in span
    )
    return "".join(chr(bound >> 15) + chr(bound & 0x7FFF) for bound in bounds)


def spans_of(automaton: Automaton, text: str) -> Buffer:
    """The spans of the first match. If there is none, they start with -1."""
    spans = reserve(2 * automaton.groups + 2)
    _next_match(automaton, text, 0, False, reserve(len(text) + 1), spans)
    return spans


def each_match(automaton: Finder, text: str, make: Callable[[Buffer], T]) -> Iterator[T]:
    trail, spans = reserve(len(text) + 1), reserve(2 * automaton.groups + 2)
    end, was_empty = 0, False
    while _next_match(automaton, text, end, was_empty, trail, spans):
        yield make(spans)
        end, was_empty = get(spans, 1), get(spans, 0) == get(spans, 1)


def _part(text: str, spans: Buffer, number: int) -> str:
    """A group, or "" if it took no part."""
    return view(text, max(get(spans, 2 * number), 0), max(get(spans, 2 * number + 1), 0))


def find_all(automaton: Finder, text: str) -> list[Any]:
    trail, spans = reserve(len(text) + 1), reserve(2 * automaton.groups + 2)
    found: list[Any] = []
    end, was_empty = 0, False
    while _next_match(automaton, text, end, was_empty, trail, spans):
        if automaton.groups <= 1:
            found.append(_part(text, spans, automaton.groups))
        else:
            found.append(_groups(text, spans, automaton.groups))
        end, was_empty = get(spans, 1), get(spans, 0) == get(spans, 1)
    return found


def _groups(text: str, spans: Buffer, count: int) -> tuple[str, ...]:
    return (*_groups(text, spans, count - 1), _part(text, spans, count)) if count else ()


def split(automaton: Finder, text: str, most: int) -> list[str | None]:
    trail, spans = reserve(len(text) + 1), reserve(2 * automaton.groups + 2)
    parts: list[str | None] = []
    made, end, was_empty = 0, 0, False
    while (most == 0 or made < most) and _next_match(automaton, text, end, was_empty, trail, spans):
        parts.append(view(text, end, get(spans, 0)))
        for number in range(1, automaton.groups + 1):
            is_set = len(automaton.certain) > automaton.groups or get(spans, 2 * number) >= 0
            parts.append(_part(text, spans, number) if is_set else None)
        made, end, was_empty = made + 1, get(spans, 1), get(spans, 0) == get(spans, 1)
    parts.append(view(text, end, len(text)))
    return parts


def substitute(
    automaton: Finder, text: str, replacement: Any, is_template: bool, most: int
) -> tuple[str, int]:
    """As `subn`, given what `template_words` gives or else a function of the spans."""
    trail, spans = reserve(len(text) + 1), reserve(2 * automaton.groups + 2)
    out, length, room = reserve(len(text)), 0, len(text)
    made, end, was_empty = 0, 0, False
    while (most == 0 or made < most) and _next_match(automaton, text, end, was_empty, trail, spans):
        out, length, room = appended(out, length, room, view(text, end, get(spans, 0)))
        for k in range(get(replacement, 0) if is_template else 1):
            part = _expanded(replacement, k, text, spans) if is_template else replacement(spans)
            out, length, room = appended(out, length, room, part)
        made, end, was_empty = made + 1, get(spans, 1), get(spans, 0) == get(spans, 1)
    out, length, room = appended(out, length, room, view(text, end, len(text)))
    return finish(out, length), made


def _expanded(template: Buffer, k: int, text: str, spans: Buffer) -> str:
    start, stop = get(template, 2 * k + 1), get(template, 2 * k + 2)
    return _part(text, spans, stop) if start < 0 else finish(template, stop, start)


def _next_match(
    automaton: Finder,
    text: str,
    start: int,
    must_advance: bool,
    trail: Buffer,
    spans: Buffer,
) -> bool:
    """Run forwards to the end of the best match, and leave the notable edges in `trail`."""
    if isinstance(automaton, AllMatches):
        return _next_listed(automaton, start == 0 and not must_advance, trail, spans)
    if isinstance(automaton, runs.ClassRun):
        return runs.next_match(automaton, text, start, spans)
    words = automaton.words
    if automaton.is_search:
        start = _skip_to_prefix(words, text, start)
    before = _class_of(words, code(text, start - 1)) if start else get(words, EDGE_CLASS)
    state, i = get(words, get(words, STARTS) + 2 * before + must_advance), start
    steps, walks_back = get(words, STEPS), automaton.groups > 0 or automaton.is_search
    noted, end = 0, -1  # the end is a place in the trail, if there is one, and else in the text
    while state:
        edge = state + _class_at(words, text, i)
        step = get(words, steps + edge)
        end = (noted if walks_back else i) if step & 1 else end
        if walks_back:
            put(trail, noted, (i & 0xFFFFFFFF) << _EDGE_BITS | edge)
            noted += step >> 1 & 1
        state, i = step >> 2, i + 1
    fill(spans, 0, 2 * automaton.groups + 2, -1)
    if end >= 0:
        if walks_back:
            _walk_back(automaton, end, trail, spans)
        else:
            put(spans, 0, start)
            put(spans, 1, end)
    return end >= 0


def _skip_to_prefix(words: Buffer, text: str, start: int) -> int:
    prefix = finish(words, get(words, STARTS), get(words, PREFIX))
    end = len(text) - len(prefix) + 1
    return scan(text, prefix, start, end) if len(prefix) > 0 and start < end else start


def _next_listed(listed: AllMatches, is_first: bool, trail: Buffer, spans: Buffer) -> bool:
    """The trail holds how far the list has been read."""
    if (at := 0 if is_first else get(trail, 0)) == len(listed.spans):
        return False
    for index in range(2 * listed.groups + 2):
        put(spans, index, (code(listed.spans, at) << 15 | code(listed.spans, at + 1)) - 1)
        at += 2
    put(trail, 0, at)
    return True


def _class_at(words: Buffer, text: str, i: int) -> int:
    if i >= len(text):
        return get(words, EDGE_CLASS)
    point = code(text, i)
    if (point == 10) & (i == len(text) - 1):
        return get(words, LAST_NEWLINE_CLASS)
    return _class_of(words, point)


def _class_of(words: Buffer, point: int) -> int:
    if point < DIRECT:
        return get(words, CLASSES + point)
    first = low = get(words, BOUNDS)
    classes = high = get(words, RANGE_CLASSES)
    while high - low > 1:
        middle = low + high >> 1
        low, high = (middle, high) if get(words, middle) <= point else (low, middle)
    return get(words, classes + low - first)


def _walk_back(automaton: Automaton, at: int, trail: Buffer, spans: Buffer) -> None:
    """Follow the thread that matched to its start. A group keeps its last turn, met first here."""
    origins, threads = get(automaton.words, ORIGINS), get(automaton.words, THREADS)
    thread, wanted = threads - 1, -1
    while wanted & 1:
        i, edge = get(trail, at) >> _EDGE_BITS, get(trail, at) & (1 << _EDGE_BITS) - 1
        origin = get(automaton.words, origins + edge * threads + thread)
        marks = origin >> THREAD_BITS & wanted
        wanted &= ~marks
        while marks:
            put(spans, (marks & -marks).bit_length() - 1, i)
            marks &= marks - 1
        thread, at = origin & (1 << THREAD_BITS) - 1, at - 1
