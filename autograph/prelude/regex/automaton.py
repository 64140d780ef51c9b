"""A pattern as tables, by the subset construction.

A state is a list of the NFA's threads, best first. The tables also say where each thread came from,
so that a walk back from the end of a match finds its groups, in time linear in its length.
"""

import re
from bisect import bisect_right
from collections.abc import Iterator
from functools import lru_cache
from itertools import accumulate
from typing import Any, NamedTuple

import numpy as np
from autograph_runtime.thread_warnings import warnings_here

from autograph.prelude.regex import nfa

THREAD_BITS = 10
DIRECT = 256

# The header of an automaton's words.
(
    EDGE_CLASS,
    LAST_NEWLINE_CLASS,
    THREADS,
    BOUNDS,  # the first code point of each range from `DIRECT` on
    RANGE_CLASSES,
    PREFIX,  # text that every match begins with
    STARTS,  # by 2 * the class before the start + whether an empty match is barred
    STEPS,  # by edge: 4 * the next state + 2 * whether it is notable + whether a match ends here
    # By edge * threads + a thread of the next state, the last being the match that ends here:
    ORIGINS,  # the marks passed << THREAD_BITS | the thread that it came from
    CLASSES,
) = range(10)

_MOST_GROUPS = 24
_LONGEST_PREFIX = 8
_MOST_ENTRIES = 100_000


class Automaton(NamedTuple):
    """An *edge* is a state plus a class of symbols. State 0 is the one that has no thread.

    An edge is *notable* if it ends a match, passes a mark or reorders the threads.

    The tables are data in `words`, so that one traced matcher serves many patterns. A header says
    where each starts, and the classes of the first `DIRECT` code points follow it.
    """

    words: Any
    groups: int
    certain: tuple[int, ...]  # the groups that take part in every match
    is_search: bool


@lru_cache(maxsize=256)
def automaton_for(pattern: re.Pattern[str], mode: str) -> Automaton | None:
    """The tables for "match", "fullmatch" or "search", or None if `re` has to do it."""
    if type(pattern.pattern) is not str:
        return None
    return _automaton(nfa.parse(pattern), pattern.flags, pattern.groups, mode)


@lru_cache(maxsize=256)
def looks_for(
    pattern: re.Pattern[str], mode: str
) -> tuple[list[tuple[Automaton, bool]], Automaton] | None:
    """For a pattern that begins by looking ahead: `nfa.first_looks`, as automata for the start."""
    looks, rest = nfa.first_looks(nfa.parse(pattern), pattern.flags, mode)
    known = [
        (found, wanted)
        for items, wanted in looks
        if (found := _automaton(items, pattern.flags, 0, "match"))
    ]
    if not looks or len(known) < len(looks):
        return None
    last = _automaton(rest, pattern.flags, pattern.groups, "match" if mode == "search" else mode)
    return last and (known, last)


def _automaton(items: nfa.Items, flags: int, groups: int, mode: str) -> Automaton | None:
    try:
        graph = nfa.Nfa(items, flags, mode)
        if not graph.groups <= groups <= _MOST_GROUPS:
            return None
        return _Construction(graph).tables(groups, mode == "search")
    except nfa.Unsupported:
        return None


class _State(NamedTuple):
    threads: tuple[int, ...]  # ids of nodes
    behind: frozenset[nfa.Symbols]  # the classes that hold the last symbol, of those that matter
    may_accept: bool = True


class _Construction:
    def __init__(self, graph: nfa.Nfa) -> None:
        self.graph = graph
        self.nodes = {id(graph.start): graph.start}
        self.bounds = sorted({nfa.LAST_NEWLINE, nfa.EDGE, 0, DIRECT}.union(*graph.classes))
        holders = [
            frozenset(symbols for symbols in graph.classes if bisect_right(symbols, bound) % 2)
            for bound in self.bounds
        ]
        # Symbols that no part of the pattern tells apart make one class.
        self.classes = {holder: number for number, holder in enumerate(dict.fromkeys(holders))}
        self.class_from = [self.classes[holder] for holder in holders]
        self.states = [_State((), frozenset())]
        self.numbers = {self.states[0]: 0}

    def tables(self, groups: int, is_search: bool) -> Automaton:
        starts = [
            self._number(_State((id(self.graph.start),), holder & self.graph.behind, may_accept))
            for holder in self.classes
            for may_accept in (True, False)
        ]
        steps, rows, threads = [], [], 1
        for state in self.states:  # which grows
            for holder in self.classes:
                following, accepted = self._step(state, holder)
                after = _State(tuple(following), holder & self.graph.behind)
                accepts = accepted is not None
                is_notable = accepts or [*following.values()] != [*range(len(following))]
                steps.append(4 * self._number(after) + 2 * is_notable + accepts)
                rows.append((list(following.values()), accepted or 0))
                threads = max(threads, len(following) + 1)
            if len(rows) * threads > _MOST_ENTRIES:
                raise nfa.Unsupported
        origins = [[*row, *[0] * (threads - 1 - len(row)), accepted] for row, accepted in rows]
        last_newline, edge = self.class_from[:2]
        wide = self.bounds.index(DIRECT)
        direct = np.repeat(self.class_from[2:wide], np.diff(self.bounds[2 : wide + 1]))
        ranges = self.bounds[wide:], self.class_from[wide:]
        tables: list[Any] = [direct, *ranges, self.graph.prefix[:_LONGEST_PREFIX], starts, steps]
        _, *places = accumulate(map(len, tables), initial=CLASSES)
        words = np.concatenate([[edge, last_newline, threads, *places], *tables, np.ravel(origins)])
        return Automaton(words.astype(np.int64), groups, self.graph.certain, is_search)

    def _number(self, state: _State) -> int:
        if not state.threads:
            return 0
        if state not in self.numbers:
            self.numbers[state] = len(self.states) * len(self.classes)
            self.states.append(state)
        return self.numbers[state]

    def _step(
        self, state: _State, ahead: frozenset[nfa.Symbols]
    ) -> tuple[dict[int, int], int | None]:
        """The origin of each thread that reads the next symbol, and of a match that ends here."""
        following: dict[int, int] = {}
        for node, origin in self._closure(state, ahead):
            if isinstance(node, nfa.Accept) and state.may_accept:
                return following, origin  # it beats every later thread
            if isinstance(node, nfa.Read) and node.symbols in ahead:
                self.nodes[id(node.then)] = node.then
                following.setdefault(id(node.then), origin)
        return following, None

    def _closure(
        self, state: _State, ahead: frozenset[nfa.Symbols]
    ) -> Iterator[tuple[nfa.Node, int]]:
        seen = set()
        stack = [(self.nodes[key], thread) for thread, key in enumerate(state.threads)][::-1]
        while stack:
            node, origin = stack.pop()
            if id(node) in seen:
                continue
            seen.add(id(node))
            match node:
                case nfa.Fork(ways):
                    stack += [(way, origin) for way in reversed(ways)]
                case nfa.Mark(index, then):
                    stack.append((then, origin | 1 << index + THREAD_BITS))
                case nfa.Test(before, after, holds, then):
                    if holds(before in state.behind, after in ahead):
                        stack.append((then, origin))
                case _:
                    yield node, origin


_PLACEHOLDER = 0x100000  # of private use


def sample_match(pattern: re.Pattern[str]) -> re.Match[str]:
    """A match with the groups of `pattern`, each a character that stands for its number."""
    names = {number: f"?P<{name}>" for name, number in pattern.groupindex.items()}
    groups = "".join(f"({names.get(k, '')}.)" for k in range(1, pattern.groups + 1))
    string = "".join(chr(_PLACEHOLDER + k) for k in range(pattern.groups + 1))
    return next(re.finditer(f".(?={groups})", string))


def template_words(pattern: re.Pattern[str], template: str) -> np.ndarray | None:
    """A replacement as `re` reads it, or None if it is faulty.

    The words are the number of parts, two for each part, and then the text. A part is the start and
    end of its text among the words, or else -1 and a group's number.
    """
    if any(ord(character) >= _PLACEHOLDER for character in template):
        return None
    sample = sample_match(pattern)
    try:
        with warnings_here("error"):
            expanded = sample.expand(template)
    except (re.error, IndexError, Warning):
        return None
    parts = [*filter(None, re.split(f"([{sample.string}])", expanded))]
    pairs: list[int] = []
    end = 1 + 2 * len(parts)
    for part in parts:
        start, end = end, end + len(part)
        pairs += (-1, ord(part) - _PLACEHOLDER) if part in sample.string else (start, end)
    return np.array([len(parts), *pairs, *map(ord, expanded)], np.int64)
