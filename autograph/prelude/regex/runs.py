"""Patterns that are one class of characters, or that with `+`. They need only a table of it."""

import re
from functools import lru_cache
from typing import NamedTuple

import numpy as np

from autograph.prelude.memory import Buffer, Table, code, finish, lookup, put, reserve
from autograph.prelude.regex import nfa


class ClassRun(NamedTuple):
    """In place of an automaton."""

    members: Table
    repeats: bool
    groups: int = 0
    certain: tuple[int, ...] = (0,)


@lru_cache(maxsize=256)
def run_for(pattern: re.Pattern[str]) -> ClassRun | None:
    """This is run, and not traced."""
    if (found := nfa.only_class(pattern)) is None:
        return None
    symbols, repeats = found
    bounds = [max(bound, 0) for bound in symbols if bound < 0x110000]
    widths = np.diff([0, *bounds, max(bounds, default=0) + 1])
    return ClassRun(Table(lambda: (np.arange(len(widths)) % 2 == 1).repeat(widths)), repeats)


def next_match(run: ClassRun, text: str, start: int, spans: Buffer) -> bool:
    while start < len(text) and not lookup(run.members, code(text, start)):
        start += 1
    end = start + 1
    while run.repeats and end < len(text) and lookup(run.members, code(text, end)):
        end += 1
    put(spans, 0, start)
    put(spans, 1, end)
    return start < len(text)


def substitute(run: ClassRun, text: str, new: str) -> tuple[str, int]:
    """As `subn`, by one character or none, with no branch that depends on the text."""
    out, length, made, was_member = reserve(len(text)), 0, 0, False
    for i in range(len(text)):
        is_member = lookup(run.members, point := code(text, i))
        starts = is_member > was_member if run.repeats else is_member
        put(out, length, code(new, 0) if new and is_member else point)
        length += starts >= is_member if new else not is_member
        made, was_member = made + starts, is_member
    return finish(out, length), made
