"""Printed source parses back to the same tree."""

import sys

import pytest
from converter.stdlib_check import assert_round_trips

LONG = ", ".join(f"argument_{i}" for i in range(20))

SOURCES = [
    "def f(a, b=1, /, c=2, *d: int, e, g: str = (1, 2), **h) -> None: pass",
    "def f(a, /, b, c=1, *, d): pass",
    "@a.b(c)\n@(x := y)\nclass C(A, *B, metaclass=M, **k):\n '''Doc\n string.'''",
    "async def f():\n async with a as b, c: await (yield)\n async for x in y: (await a) ** b",
    "def f():\n x = yield\n y = (yield a, b), (yield from c)\n return *a, b",
    "x = (1).real, 1.5.real, (-1) ** 2, -1 ** 2, 2 ** -1, 1e999, 1e999j, ..., b'\\0', u'a'",
    "x[a:b, ::c], x[()], x[a,], x[*a], x[(a, b):c], x[y := 1], x[lambda: 1], x[a if b else c:]",
    "f(*a or b, k=(c, d), **e or g); f(x for x in y); f((x for x in y), z); f(lambda: (a, b))",
    "{**(a or b), (c, d): e, (lambda: 1): 2}; {*a, (b := 1)}",
    "[(a, b) for a, b in (c, d) if (e := a)]",
    "[x for x in (a if b else c) if (lambda: d) if (e if f else g)]",
    "(a if b else c) if (d if e else f) else (lambda: g); (a < b) < c; not (a and b); (not a) + b",
    "f'{a!r:>{w}} {{}} {b = } {(lambda: 1)()} { {1: 2}[1]}' '\\n\\'\"'",
    "'ends in a quote\"'; 'back\\\\slash'; '\\r\\x00\\ud800'; ''",
    "with (a, b): pass\nwith (a, b) as (c, d), (e := f): pass",
    "try: a\nexcept* (A, B) as e: b\nelse: c\nfinally: d",
    "match a, b:\n case [1, *_] | {'k': -1, **r} if (c := d): pass\n case P(x, y=None) as z: pass",
    "for x, in a, b: del (c, d), e\nelse: assert (a, b), (c, d)",
    "(x): int = 1; y: (a, b); z += a, b; raise (a if b else c) from d",
    f"x = f({LONG}, [{LONG}], k=({LONG}))\nfor {LONG} in y: del ({LONG})\nx[{LONG}, a:b] = 1",
]
if sys.version_info >= (3, 12):
    SOURCES += [
        "type Pair[T: int, *Ts, **P] = tuple[T, T]",
        "def f[T](x: T) -> T: pass\nclass C[T: (int, str)](B): pass",
        "f'{a['k']} {f'{b!r:{c}}'} {'\\n'.join(d)}'",
    ]
if sys.version_info >= (3, 13):
    SOURCES.append("def f[T = int](): pass")
if sys.version_info >= (3, 14):
    SOURCES.append("t'{a!r:>{w}} and {b}'")


@pytest.mark.parametrize("source", SOURCES)
def test_round_trip(source):
    assert_round_trips(source)
