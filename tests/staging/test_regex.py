"""`re` on strings that vary."""

import re

import numpy as np
import pytest
from staging.compare import assert_matches_python

from autograph import autograph

LINES = np.array(
    [
        *("", "a", "SW1A 1AA", "ec2 7bx", "M11AE\n", "+44 (020) 555-0199", "x=1, y=-22,z=333"),
        *("naïve café ٣٤", "CamelCaseHTTPServer", "  two  words ", "aab😀b", "2026-12-26", "a\0a"),
        *(f"item {n}: {n * n}" for n in range(300)),
    ],
    object,
)
POSTCODE = re.compile(r"^(?P<outward>[A-Z]{1,2}\d[A-Z\d]?)\s*(?P<inward>\d[A-Z]{2})$", re.I)
PAIR = re.compile(r"(\w+)=(-)?(\d+)")
FIND, REPLACE = PAIR.search, PAIR.sub


def postcode(s):
    found = POSTCODE.match(s)
    return f"{found['outward']} {found.group(2)}" if found else None


def details(s):
    if (found := PAIR.search(s + " k=5")) is None:
        return None
    first, sign, digits = found.groups("+")
    return first + sign, int(digits), found.span(), found.start(2), found.end(), found.string


def named(s):
    found = POSTCODE.fullmatch(s.strip())
    return found.groupdict()["inward"] if isinstance(found, re.Match) else ""


def kept_matches(s):
    found = list(re.finditer(r"\d+", s))
    return sum(int(each[0]) * each.start() for each in found)


TRACED = {
    "postcode": postcode,
    "details": details,
    "named": named,
    "kept matches": kept_matches,
    "bound methods": lambda s: (bool(FIND(s)), REPLACE(r"\3", s)),
    "flags": lambda s: (bool(re.match("[a-z]+$", s, re.I)), not re.search("^A", s, flags=re.I)),
    "no match": lambda s: re.search(r"(\d)|a", s).group(1, 0),
    "sub": lambda s: (re.sub(r"\D", "", s), re.sub(r"([a-z])([A-Z])", r"\1_\2", s, count=1)),
    "runs": lambda s: (
        re.subn(r"\W+", "-", s),
        re.sub(r"\s", r"<\g<0>>", s),
        re.split("a+", s)[-1],
    ),
    "looks": lambda s: (
        (m := re.search(r"^(?=.*\d)(?!.*: 1)(\w+) (a)?", s)) and (m[1], m[2] or "", m.end()),
        bool(re.fullmatch(r"(?=.*[a-z])(?=.*[A-Z]).{8,}", s)),
    ),
    "prefix": lambda s: (re.sub(r"\b(m 1)\d", "", s), bool(re.search("ab", s))),
    "empty matches": lambda s: re.subn(r"a*|\b", "-", s),
    "callback": lambda s: re.sub(r"\d+", lambda m: str(int(m[0]) + len(s)), s),
    "findall": lambda s: ("|".join(re.findall(r"\w+", s)), PAIR.findall(s + " k=1")[0]),
    "split": lambda s: ("|".join(re.split(r"\s*([,:])\s*", s)), len(re.split(r"(a)|b", s))),
}


@pytest.mark.parametrize("function", TRACED.values(), ids=TRACED)
def test_a_common_pattern_is_compiled(function, engine):
    assert_matches_python(function, LINES, engine=engine)
    externals = [op for op in autograph(function).graph(LINES).operations if op.type == "External"]
    assert {op.attrs["label"] for op in externals} <= {"int", "str.strip"}


@pytest.mark.parametrize(
    "function",
    [
        lambda s: re.sub(r"(.)\1", r"\1", s),
        lambda s: re.sub(r"(.)\1|(?=aa)|(x)", lambda m: f"<{m[1]}{m.end()}>", s, count=3),
        lambda s: sum(m.start() + 1 for m in re.finditer(r"(a*)*", s)),
        lambda s: (m := re.search(f"({re.escape(s[-1:])})[ :]", s)) and m.group(1),
        lambda s: (m := re.match(rb"\w+", s.encode())) and m[0].decode(),
        lambda s: bool(re.search(r"a(?=ab)", s)),
        lambda s: (m := re.search(r"(\w)\1", s)) and m.group(1),
        lambda s: (m := PAIR.search(s)) and m.expand(r"\3:\1"),
        lambda s: (m := PAIR.search(s)) and m.group(len(s) % 3 // 2),
        lambda s: (m := PAIR.search(s, len(s) // 4, endpos=99)) and m.pos + m.endpos + m.end(),
    ],
)
def test_the_rest_calls_re_for_that_operation(function, engine):
    assert_matches_python(function, LINES, engine=engine)


def test_a_match_comes_back_as_the_real_one(engine):
    got = autograph(lambda s: PAIR.search(s), engine=engine, fallback="error")(LINES)
    assert repr(got.tolist()) == repr([*map(PAIR.search, LINES)])


RULES = [(rf"(?i)({k}){ending}$", rf"\1-{k}") for k in range(6) for ending in ("", r"\d")]


def first_rule(s):
    for pattern, template in RULES:
        if re.search(pattern, s):
            return re.sub(pattern, template, s)
    return s


def test_many_patterns_share_one_matcher():
    pytest.importorskip("llvmlite")
    assert_matches_python(first_rule, LINES, engine="native")
    operations = autograph(first_rule).graph(LINES).operations
    assert sum(op.type == "Subgraph" for op in operations) == 2  # to search, and to substitute
