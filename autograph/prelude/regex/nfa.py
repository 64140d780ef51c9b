"""A pattern as Thompson's automaton, whose choices are in the order in which `re` tries them.

`re` parses the pattern, and says which characters each class holds.
"""

import re
from collections.abc import Callable, Iterator, Sequence
from dataclasses import dataclass
from itertools import takewhile
from re import _compiler, _parser  # type: ignore[attr-defined]
from typing import Any, NamedTuple

from autograph_runtime.thread_warnings import warnings_here

from autograph.prelude.text.characters import cased_points, every_character

#: Symbols other than code points: what lies beyond either end, and a newline that ends the text.
EDGE, LAST_NEWLINE = -1, -2

_MOST_NODES = 600

#: A set of symbols, as the bounds of half-open ranges.
Symbols = tuple[int, ...]

#: A part of a pattern, as `re` has parsed it: pairs of an operation and its details.
Items = Sequence[Any]

_NOTHING: Symbols = ()
_EDGE: Symbols = (EDGE, EDGE + 1)
_END: Symbols = (LAST_NEWLINE, EDGE + 1)
_LINE_EDGE: Symbols = (*_END, 10, 11)
_ANY: Symbols = (LAST_NEWLINE, EDGE, 0, 0x110000)


class Unsupported(Exception):
    """The pattern needs backtracking, or its tables would be too large."""


class Read(NamedTuple):
    symbols: Symbols
    then: "Node"


class Mark(NamedTuple):
    """Note the position: 2k is where group k starts, and 2k + 1 where it ends."""

    place: int
    then: "Node"


class Test(NamedTuple):
    """Go on if `holds(the last symbol is in behind, the next is in ahead)`."""

    behind: Symbols
    ahead: Symbols
    holds: Callable[[bool, bool], bool]
    then: "Node"


@dataclass
class Fork:
    ways: list["Node"]


class Accept:
    pass


Node = Read | Mark | Test | Fork | Accept


class Nfa:
    """For the `items` of a pattern, as `parse` gives them."""

    def __init__(self, items: Items, flags: int, mode: str) -> None:
        self.classes: set[Symbols] = set()
        self.behind: set[Symbols] = set()  # those that are asked of the last symbol
        self.groups = 0  # the highest number of one
        self._size = 0
        self.certain = (0, *_certain_groups(items))  # that take part in every match
        end: Node = Mark(1, Accept())
        if mode == "fullmatch":
            end = self._test(_NOTHING, _EDGE, _is_ahead, end)
        self.start: Node = Mark(0, self._sequence(items, flags, end))
        self.prefix = [*takewhile(lambda point: point >= 0, _first_points(items, flags))]
        if mode == "search" and not (items and _is_start(items[0], flags)):
            self.start = skip = Fork([self.start])
            skip.ways.append(self._read(_ANY, skip))

    def _sequence(self, items: Items, flags: int, then: Node) -> Node:
        for item in reversed(list(items)):
            self._size += 1
            if self._size > _MOST_NODES:
                raise Unsupported
            then = self._item(item, flags, then)
        return then

    def _item(self, item: Any, flags: int, then: Node) -> Node:
        match item[0].name, item[1]:
            case "BRANCH", (_, ways):
                return Fork([self._sequence(way, flags, then) for way in ways])
            case "SUBPATTERN", (None, added, removed, body) if not added & (re.A | re.U):
                return self._sequence(body, (flags | added) & ~removed, then)
            case "SUBPATTERN", (int(group), _, _, body):
                self.groups = max(self.groups, group)
                return Mark(2 * group, self._sequence(body, flags, Mark(2 * group + 1, then)))
            case "MAX_REPEAT" | "MIN_REPEAT" as name, (least, most, body):
                return self._repeat(body, least, most, name == "MAX_REPEAT", flags, then)
            case "AT", place:
                return self._anchor(place.name, flags, then)
            case "ASSERT" | "ASSERT_NOT" as name, (direction, body) if len(body) == 1:
                if body[0][0].name == "AT":
                    anchor = self._anchor(body[0][1].name, flags, then)
                    return anchor if name == "ASSERT" else _negated(anchor, then)
                symbols, wanted = _members(body[0], flags), name == "ASSERT"
                sides = (symbols, _NOTHING) if direction < 0 else (_NOTHING, symbols)
                return self._test(*sides, lambda behind, ahead: (behind or ahead) == wanted, then)
        return self._read(_members(item, flags), then)

    def _repeat(
        self, body: Any, least: int, most: int, is_greedy: bool, flags: int, then: Node
    ) -> Node:
        if most > 1 and body.getwidth()[0] == 0:  # `re` has rules of its own for empty turns
            raise Unsupported
        order, rest = 1 if is_greedy else -1, then
        if most == _parser.MAXREPEAT:
            rest = loop = Fork([])
            loop.ways += [self._sequence(body, flags, loop), then][::order]
        else:
            for _ in range(most - least):
                rest = Fork([self._sequence(body, flags, rest), then][::order])
        for _ in range(least):
            rest = self._sequence(body, flags, rest)
        return rest

    def _anchor(self, place: str, flags: int, then: Node) -> Node:
        if place in ("AT_BEGINNING", "AT_BEGINNING_STRING"):
            by_line = place == "AT_BEGINNING" and flags & re.MULTILINE
            return self._test(_LINE_EDGE if by_line else _EDGE, _NOTHING, _is_behind, then)
        if place == "AT_END":
            return self._test(_NOTHING, _LINE_EDGE if flags & re.M else _END, _is_ahead, then)
        if place == "AT_END_STRING":
            return self._test(_NOTHING, _EDGE, _is_ahead, then)
        word = _members(_parser.parse(r"\w")[0], flags & ~re.IGNORECASE)
        if place == "AT_BOUNDARY":
            return self._test(word, word, bool.__ne__, then)
        if place != "AT_NON_BOUNDARY":
            raise Unsupported
        if not re.match(r"\B", ""):  # before 3.14
            then = self._test(_EDGE, _EDGE, lambda behind, ahead: not (behind and ahead), then)
        return self._test(word, word, bool.__eq__, then)

    def _read(self, symbols: Symbols, then: Node) -> Node:
        self.classes.add(symbols)
        return Read(symbols, then)

    def _test(
        self, behind: Symbols, ahead: Symbols, holds: Callable[[bool, bool], bool], then: Node
    ) -> Node:
        self.classes |= {behind, ahead}
        self.behind.add(behind)
        return Test(behind, ahead, holds, then)


def parse(pattern: re.Pattern[str]) -> Items:
    with warnings_here("ignore"):  # they were given when it was compiled
        return _parser.parse(pattern.pattern, pattern.flags & ~re.DEBUG)


def first_looks(items: Items, flags: int, mode: str) -> tuple[list[tuple[Items, bool]], Items]:
    """The looks ahead that are made at the start of the text, and the rest of the pattern.

    Each look has its items, and whether they have to match.
    """
    rest, looks, is_at_start = list(items), [], mode != "search"
    while rest:
        match rest[0][0].name, rest[0][1]:
            case _ if _is_start(rest[0], flags):
                is_at_start = True
            case "ASSERT" | "ASSERT_NOT" as name, (1, body) if is_at_start:
                looks.append((body, name == "ASSERT"))
            case _:
                break
        del rest[0]
    return looks, rest


def _is_start(item: Any, flags: int) -> bool:
    """Whether it holds only at the start of the text."""
    places = ["AT_BEGINNING_STRING", *([] if flags & re.MULTILINE else ["AT_BEGINNING"])]
    return item[0].name == "AT" and item[1].name in places


def _first_points(items: Items, flags: int) -> Iterator[int]:
    """The code points that every match begins with, and -1 from where that is not known."""
    for operation, details in items:
        match operation.name, details:
            case "LITERAL", point if not flags & re.IGNORECASE:
                yield point
            case "SUBPATTERN", (_, 0, 0, body):
                yield from _first_points(body, flags)
            case name, _ if name != "AT":
                yield -1


def only_class(pattern: re.Pattern[str]) -> tuple[Symbols, bool] | None:
    """If the pattern is just one class: its symbols, and whether a `+` follows."""
    if len(items := parse(pattern)) != 1:
        return None
    operation, details = items[0]
    if repeats := operation.name == "MAX_REPEAT" and details[:2] == (1, _parser.MAXREPEAT):
        items = details[2]
    try:
        return (_members(items[0], pattern.flags), repeats) if len(items) == 1 else None
    except Unsupported:
        return None


def _negated(test: Node, then: Node) -> Node:
    if not isinstance(test, Test) or test.then is not then:
        raise Unsupported
    return test._replace(holds=lambda behind, ahead: not test.holds(behind, ahead))


def _certain_groups(items: Items) -> Iterator[int]:
    for operation, details in items:
        match operation.name, details:
            case "SUBPATTERN", (group, _, _, body):
                yield from filter(None, [group])
                yield from _certain_groups(body)
            case "MAX_REPEAT" | "MIN_REPEAT", (least, _, body) if least:
                yield from _certain_groups(body)


def _is_behind(behind: bool, ahead: bool) -> bool:
    return behind


def _is_ahead(behind: bool, ahead: bool) -> bool:
    return ahead


_known: dict[tuple[str, int], Symbols] = {}


def _members(item: Any, flags: int) -> Symbols:
    """The symbols that an item of one character matches."""
    if item[0].name not in ("LITERAL", "NOT_LITERAL", "ANY", "IN", "CATEGORY"):
        raise Unsupported
    flags &= re.IGNORECASE | re.ASCII | re.UNICODE | re.DOTALL
    if (key := (repr(item), flags)) not in _known:
        runs = _runs(item, flags)
        if any(start <= 10 < stop for start, stop in runs):
            runs.insert(0, (LAST_NEWLINE, LAST_NEWLINE + 1))
        _known[key] = tuple(bound for run in runs for bound in run)
    return _known[key]


def _runs(item: Any, flags: int) -> list[tuple[int, int]]:
    """The ranges of code points that `re` matches with this item."""
    tree = _parser.parse("a+", flags)
    tree[0][1][2][0] = item
    pattern = _compiler.compile(tree, flags)
    named = {10, *_named_points([item]), *(cased_points() if flags & re.IGNORECASE else ())}
    if None in named:
        return [run.span() for run in pattern.finditer(every_character())]
    # All the characters between two that are named or have a case fare alike, so one is asked.
    bounds = sorted({0, 0x110000, *named, *(point + 1 for point in named)})
    found = pattern.finditer("".join(map(chr, bounds[:-1])))
    return [(bounds[run.start()], bounds[run.end()]) for run in found]


def _named_points(items: Items) -> Iterator[Any]:
    """The code points that these items of a class spell out, and None for a category."""
    for operation, details in items:
        match operation.name:
            case "LITERAL" | "NOT_LITERAL":
                yield details
            case "RANGE":
                yield from details
            case "IN":
                yield from _named_points(details)
            case "ANY" | "NEGATE":
                pass
            case _:
                yield None
