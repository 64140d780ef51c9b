"""Converted code, eager, dumped and staged, against CPython."""

from pathlib import Path

import pytest
from converter.harness import assert_converts, dumped, load
from converter.random_programs import random_program

HERE = Path(__file__).parent
PROGRAMS = dict(
    section.split("\n", 1)
    for section in (HERE / "programs.txt").read_text("utf-8").split("## ")[1:]
)

pytestmark = pytest.mark.filterwarnings("ignore::SyntaxWarning")


@pytest.mark.parametrize("title", PROGRAMS)
def test_program(title):
    assert_converts(PROGRAMS[title], range(-2, 8), staging=not title.startswith("eager only"))


@pytest.mark.parametrize("seed", range(25))
def test_random_program(seed):
    assert_converts(random_program(seed), range(-1, 4))


def test_many_exits_stay_shallow():
    steps = "".join(f"    x += 1\n    if x == {2 * i}:\n        return {i}\n" for i in range(110))
    assert_converts(f"def f(x):\n{steps}", [-1, 10, 100, 1000])


def test_many_jumps_in_a_loop_stay_shallow():
    jumps = ["continue", "break", "return i"] * 40
    steps = "".join(
        f"        y += 1\n        if x + i == {n}:\n            {jump}\n"
        for n, jump in enumerate(jumps)
    )
    source = f"def f(x):\n    y = 0\n    for i in range(3):\n{steps}    return y\n"
    assert_converts(source, [-5, 0, 1, 2, 60, 61, 62, 117, 119])


@pytest.mark.parametrize(
    "arm", ["    if x == {0}:\n        return {0}\n", "    elif x == {0}:\n        x = -{0}\n"]
)
def test_a_thousand_arms_are_one_switch(arm):
    from autograph.converter.conversion import convert, to_code

    arms = "".join(arm.format(i) for i in range(1000))
    f = load(f"def f(x):\n    if x < 0:\n        return x\n{arms}    return x\n")["f"]
    assert [convert(f)(x) for x in (-1, 0, 999, 1000)] == [f(x) for x in (-1, 0, 999, 1000)]
    assert to_code(f).count("ag.switch") == 1


def test_dump_of_collatz_is_short():
    source = """\
def collatz(n):
    assert n > 0
    steps = 0
    while n != 1:
        n = n // 2 if n % 2 == 0 else 3 * n + 1
        steps += 1
    return steps
"""
    assert (
        dumped(source)
        == """\
from autograph import ops as ag


def collatz(n):
    ag.Assert(n > 0)
    steps = 0

    def while_4_test(n, steps):
        return n != 1

    def while_4_body(n, steps):
        n = ag.cond(n % 2 == 0, lambda: n // 2, lambda: 3 * n + 1)
        steps += 1
        return n, steps

    n, steps = ag.while_loop(while_4_test, while_4_body, (n, steps))
    return steps
"""
    )
