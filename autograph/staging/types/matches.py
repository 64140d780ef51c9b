"""`re.Match`: the string, the address of the groups' spans, and `pos` and `endpos`."""

import re
from collections.abc import Sequence
from functools import partial
from typing import Any, NamedTuple

from autograph_runtime.trace import memory
from autograph_runtime.trace.branches import cond
from autograph_runtime.trace.mapped import external
from autograph_runtime.trace.value_types import (
    VALUE_TYPES,
    Compound,
    Memory,
    Packed,
    ValueType,
    boxed,
)

from autograph.prelude.regex.automaton import sample_match
from autograph.staging import text
from autograph.staging.protocol import StagedType
from autograph.staging.types import dicts


class Origin(NamedTuple):
    """A match's label. `method` is "match", "fullmatch" or "search", for which it is any match."""

    pattern: re.Pattern[str]
    method: str
    certain: tuple[int, ...]  # the groups that take part in every match

    def real(self, string: str, pos: int, endpos: int, start: int, end: int) -> Any:
        if self.method != "search":
            return getattr(self.pattern, self.method)(string, pos, endpos)
        every = self.pattern.finditer(string, pos, endpos)
        return next(found for found in every if found.span() == (start, end))


def make(origin: Origin, string: Any, spans: Any, pos: Any = 0, endpos: Any = None) -> Compound:
    address, size = text.parts(string)
    endpos = size if endpos is None else endpos
    return Compound(re.Match, address, size, spans, pos, endpos, label=origin)


def _number(match: Any, group: Any) -> int | None:
    """The number of a group that is constant and exists."""
    if type(match) is not Compound:
        return None
    pattern = match.label.pattern
    if type(group) is str:
        return pattern.groupindex.get(group)
    return group if type(group) is int and 0 <= group <= pattern.groups else None


def _string(match: Compound) -> Any:
    return text.make(*match.parts[:2])


def _span(match: Any, group: Any = 0, /) -> Any:
    if (number := _number(match, group)) is None:
        return NotImplemented
    return tuple(memory.load(match.parts[2], 2 * number + side, int, "text") for side in (0, 1))


def _bound(side: int, match: Any, group: Any = 0, /) -> Any:
    return NotImplemented if (span := _span(match, group)) is NotImplemented else span[side]


def _text_of(match: Compound, group: int | str, default: Any = None) -> Any:
    start, end = _span(match, group)
    part = partial(text.view, _string(match), start, end)
    is_certain = _number(match, group) in match.label.certain
    return part() if is_certain else cond(start >= 0, part, lambda: default)


def _group(match: Any, /, *groups: Any) -> Any:
    if any(_number(match, group) is None for group in groups or (0,)):
        return NotImplemented
    found = tuple(_text_of(match, group) for group in groups or (0,))
    return found if len(found) > 1 else found[0]


def _groups(match: Any, /, default: Any = None) -> Any:
    if type(match) is not Compound:
        return NotImplemented
    return tuple(_text_of(match, k + 1, default) for k in range(match.label.pattern.groups))


def _group_dict(match: Any, /, default: Any = None) -> Any:
    if type(match) is not Compound:
        return NotImplemented
    names = match.label.pattern.groupindex
    return dicts.new_dict(*((name, _text_of(match, name, default)) for name in names))


class Matches(StagedType, ValueType):
    parts = (int,) * 5
    in_memory = True
    methods = {
        re.Match.group: _group,
        re.Match.groups: _groups,
        re.Match.groupdict: _group_dict,
        re.Match.span: _span,
        re.Match.start: partial(_bound, 0),
        re.Match.end: partial(_bound, 1),
    }

    def pack(self, value: re.Match[str], memory: Memory) -> None:
        """One that was made outside the trace stays an object."""

    def unpack(self, cls: type, packed: Packed, memory: Memory) -> Any:
        string = VALUE_TYPES[str].unpack(str, Packed(packed.parts[:2]), memory)
        origin: Any = packed.label
        return origin.real(string, *packed.parts[3:], *memory.read(packed.parts[2], 2).tolist())

    def keep(self, parts: Sequence[Any]) -> Sequence[Any]:
        return memory.keep(*parts[:2]), parts[1], memory.keep(parts[2], 2), *parts[3:]

    def box(self, match: Compound) -> Any:
        operands = boxed(_string(match)), *match.parts[3:], *_span(match)
        return external(match.label.real, operands, sample_match(match.label.pattern), "re.Match")

    def truth(self, match: Any) -> Any:
        return True

    def attribute(self, match: Any, name: str) -> Any:
        if type(match) is not Compound:
            return NotImplemented
        *_, pos, endpos = match.parts
        known = {"string": _string(match), "re": match.label.pattern, "pos": pos, "endpos": endpos}
        return known.get(name, NotImplemented)

    def get_item(self, match: Any, group: Any) -> Any:
        return _group(match, group)


TYPES = [Matches(re.Match)]
