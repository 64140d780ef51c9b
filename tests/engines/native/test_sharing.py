"""Queues share their columns, and no lane is overwritten while it waits."""

import random

import numpy as np
import pytest
from autograph_runtime.engines.native import host, jit
from autograph_runtime.transforms.optimize import optimize
from fuzz.reference import load

from autograph import autograph


def statements(draw, depth):
    """Call-outs, among branches and loops that lanes leave at different times."""
    for _ in range(draw.randint(1, 3)):
        a, b = draw.sample("xyz", 2)
        kind = draw.choice(["call", "call", "if", "for", "leave"] if depth < 3 else ["call"])
        if kind == "call":
            yield f"{a} = (math.gamma({a} % 3 + 1) + {b}) % 7"
        elif kind == "leave":
            yield f"if {a} > 6.5: return {b}"
        else:
            yield f"if {a} > {b}:" if kind == "if" else f"for _ in range(int({a}) % 3):"
            yield from (f"    {line}" for line in statements(draw, depth + 1))
            yield f"    if {b} > 5: {draw.choice(['break', 'continue'])}" if kind == "for" else ""


def function(lines):
    body = "".join(f"    {line}\n" for line in [*lines, "return x + 10 * y + 100 * z"])
    return load(f"import math\ndef f(x, y, z):\n{body}", f"<{hash(body)}>")


@pytest.mark.parametrize("width", [1, 8], indirect=True)
@pytest.mark.parametrize("seed", range(8))
def test_call_outs_among_branches_and_loops(seed, width):
    draw = random.Random(seed)
    f = function(line for _ in range(3) for line in statements(draw, 0))
    columns = np.random.default_rng(seed).uniform(0, 7, (3, 1500))
    found = autograph(f, engine="native", fallback="error")(*columns)
    assert found.tolist() == [*map(f, *columns.tolist())]


def test_many_call_outs_do_not_shorten_the_batches():
    def batch(count):
        f = function(["x = math.gamma(x + y * z)"] * count)
        graph = optimize(autograph(f).graph(*np.ones((3, 2))), strict_math=False)
        return host.Host(graph, jit.host()).offsets.batch

    assert batch(200) == batch(1)
