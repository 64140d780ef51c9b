"""Every overload and every pure function beside the real one, over awkward arguments.

Nothing lists the functions: they are read from the registry, so a new one is tested as it is added.
Replay is allowed, because it is the right answer to many of these arguments.
"""

import datetime
import fractions
import itertools
import math
import random
import re

import numpy as np
import pytest

from autograph import autograph
from autograph.staging import registry
from autograph.staging.libraries import purity

FLOATS = [0.0, -0.0, 0.5, -1.0, 2.0, 2.5, -7.3, 1e308, 5e-324, math.inf, -math.inf, math.nan]
INTS = [0, 1, -1, 2, 3, -7, 12]
WIDE = [2**53 + 1, 2**63 - 1, -(2**63)]
TABLE = np.array([-1.0, 0.0, 0.5, 4.0])
TABLE.flags.writeable = False


class Sub(float):
    def __float__(self):
        return 7.0


SUB = Sub(1.5)
# What an argument can be: the numbers that its column holds, and what is made of each.
KINDS = {
    "float": (FLOATS, lambda x: x),
    "int": (INTS, lambda k: k),
    "wide": (WIDE, lambda k: k),
    "bool": ([False, True], lambda flag: flag),
    "mixed": (FLOATS[:7], lambda x: int(x) if x > 1 else x),
    "float64": (FLOATS, lambda x: np.float64(x)),
    "int64": (INTS, lambda k: np.int64(k)),
    "bool_": ([False, True], lambda flag: np.bool_(flag)),
    "complex": ([complex(a, b) for a in FLOATS for b in FLOATS[::2]], lambda z: z),
    "0-d": (FLOATS, lambda x: np.asarray(x)),
    "list": (FLOATS, lambda x: [x, -0.0, 2]),
    "tuple": (INTS, lambda k: (k, 3, True)),
    "vector": (FLOATS, lambda x: np.array([0.0, x, -x])),
    "ints": (INTS, lambda k: np.array([k, 2, -k])),
    "flags": ([False, True], lambda flag: np.array([flag, False, flag])),
    "formula": (FLOATS[:7], lambda x: np.linspace(-1, 2, 10) * x),
    "matrix": (FLOATS, lambda x: np.array([[x, 0.3, 1], [0.7, -x, 0], [0.1, 2, 5]])),
    "turned": (FLOATS[:7], lambda x: np.array([[x, 0.3, 1], [0.7, x, 0], [0.1, 2, 5]]).T),
    "text": ([0, 1, 2], lambda k: ("12", " ab,c", "")[k]),
    "bytes": ([0, 1], lambda k: (b"12", b"a b")[k]),
    "2": ([0], lambda _: 2),
    "0.5": ([0], lambda _: 0.5),
    "-1": ([0], lambda _: -1),
    "none": ([0], lambda _: None),
    "table": ([0], lambda _: TABLE),
    "subclass": ([0], lambda _: SUB),
}
RECEIVERS = {
    frozenset: frozenset({1, 2}),
    range: range(3),
    dict: {1: 2},
    set: {1, 2},
    fractions.Fraction: fractions.Fraction(1, 3),
    re.Pattern: re.compile("a(b)?"),
    re.Match: re.match("a(b)?", "ab"),
    datetime.date: datetime.date(2020, 2, 29),
    datetime.datetime: datetime.datetime(2020, 2, 29, 12, 30),
    datetime.time: datetime.time(12, 30),
    datetime.timedelta: datetime.timedelta(1, 30),
}
KINDS |= {cls.__name__: ([0], lambda _, one=one: one) for cls, one in RECEIVERS.items()}

NUMERIC = """
    float; int; bool; mixed; float64; int64; bool_; wide; complex; 0-d; list; tuple; vector; ints;
    flags; formula; matrix; turned; subclass; text;
    float float; int int; bool bool; float int; int float; wide float; wide wide; float64 bool_;
    float 2; float 0.5; float -1; int 2; float none; complex complex; 0-d float; vector float;
    vector vector; vector 0.5; vector -1; ints int; list tuple; formula formula; formula 2;
    matrix vector; vector matrix; matrix matrix; turned vector; matrix -1; table float; float table;
    float float float; float none float; int int int; int float 2; vector -1 float;
    float table table; vector table table; flags vector int
"""
PLAIN = {"float", "int", "bool", "wide"}
OTHER = """
    float; int; text; list; tuple; bytes; float int; text text; text int; list int; int int int;
    text text text; bytes bytes
"""
# A NaN's hash varies, as do items that were never set.
UNCALLED = {id(f) for f in (hash, float.__hash__, complex.__hash__, np.empty, np.empty_like)}
UNCALLED |= {*map(id, vars(random.SystemRandom).values())}
GROWING = "factorial comb perm pow lshift mul zeros ones full eye identity arange linspace round"


def name_of(function):
    owner = getattr(function, "__module__", None) or ""
    return f"{owner}.{getattr(function, '__qualname__', function.__name__)}".strip(".")


def functions():
    """Those of the registry, but for autograph's own and those of optional libraries."""
    found = {id(f): f for f in (*registry._kept, *purity.UFUNCS, *purity.UNEVEN_UFUNCS)}
    ours = ("autograph", "scipy", "pandas", "polars", "pyarrow")
    kept = [f for f in found.values() if not name_of(f).startswith(ours) and id(f) not in UNCALLED]
    return sorted((f for f in kept if not is_foreign_ufunc(f)), key=name_of)


def is_foreign_ufunc(function):
    return type(function) is np.ufunc and getattr(np, function.__name__, None) is not function


def is_staged(function):
    return type(function) is np.ufunc or bool(registry.overloads_of(function))


def signatures(function):
    owner = getattr(function, "__objclass__", None)
    is_numeric = type(function) is np.ufunc or name_of(function).startswith(
        ("numpy", "ndarray", "generic", "math", "cmath")
    )
    is_numeric |= any(function is f for f in (abs, bool, divmod, float, int, pow, round))
    found = [
        kinds.split()
        for kinds in (NUMERIC if is_numeric and is_staged(function) else OTHER).split(";")
    ]
    if is_numeric and not is_staged(function):
        found = [["vector"], ["float64"], ["matrix"], ["vector", "vector"], *found]
    if owner in RECEIVERS:
        found = [[owner.__name__, *rest] for rest in ([], ["int"], ["text"], [owner.__name__])]
    if any(word in function.__name__ for word in GROWING.split()):
        found = [kinds for kinds in found if "wide" not in kinds]
    return found


def outcome(function, makers, a, b, c):
    """The class and the value of a call's result, or else the class of what it raises."""
    args = [make(x) for make, x in zip(makers, (a, b, c))]  # noqa: B905
    try:
        result = function(*args)
    except Exception as error:
        return type(error).__name__, None
    if isinstance(result, np.ndarray):
        return f"array of {result.dtype}", result.tolist()
    return type(result).__name__, result


def spelt(value):
    """Text that tells values apart by their bits. A column may have widened their class."""
    if isinstance(value, tuple | list):
        return [spelt(item) for item in value]
    if isinstance(value, set | frozenset) and "nan" in repr(value):  # its address gives its place
        return sorted(map(repr, value))
    if isinstance(value, np.ndarray | np.generic) and value.dtype.char not in "gG":
        return spelt(value.tolist())
    if isinstance(value, bool | int | float | complex) and abs(value.real) < 2**53:
        return repr(complex(value))
    return re.sub(" at 0x[0-9a-f]+", "", repr(value))


def boxed(function, makers, a, b, c):
    return Box(outcome(function, makers, a, b, c))


class Box:
    """Keeps a result whole, so that its parts are not gathered into columns."""

    def __init__(self, content):
        self.content = content


def cases(function):
    """The kinds of some calls, their makers and numbers, and what the real function gives."""
    wrong = 0
    for kinds in signatures(function):
        numbers, makers = zip(*(KINDS[kind] for kind in kinds), strict=True)
        rows = [(*row, 0, 0)[:3] for row in itertools.product(*numbers)]
        rows = rows[:: len(rows) // 200 * 2 + 1]
        wanted = [outcome(function, makers, *row) for row in rows]
        is_wrong = all(name.endswith(("TypeError", "AttributeError")) for name, _ in wanted)
        wrong += is_wrong
        if not is_wrong or wrong % 20 == 1:  # wrong types teach little after the first
            yield kinds, makers, rows, wanted


def chosen(function, engine):
    """The cases that reach code of this function's own, and a few of the others, to save time."""
    if engine == "native":
        is_own = [{"float"}, {"int"}].__contains__ if is_staged(function) else lambda _: False
        return [case for case in cases(function) if is_own({*case[0]})][-2:]
    if not is_staged(function):
        return itertools.islice(cases(function), 3)
    found = list(cases(function))
    if function not in purity.UFUNCS:
        return found
    turn = purity.UFUNCS.index(function)  # they share the code for arrays, and so take turns
    return [c for i, c in enumerate(found) if {*c[0]} <= PLAIN or (i + turn) % 6 == 0]


@pytest.mark.filterwarnings("error")
@pytest.mark.parametrize("function", functions(), ids=name_of)
def test_function_matches_the_real_one(function, engine):
    faults = []
    for kinds, makers, rows, wanted in chosen(function, engine):
        vectorized = autograph(boxed, engine=engine, strict_math=True, fallback="allow")
        found = vectorized(function, makers, *map(np.array, zip(*rows, strict=True)))
        for row, box, right in zip(rows, found, wanted, strict=True):
            if spelt(box.content) != spelt(right):
                faults.append(f"{kinds} {row[: len(kinds)]}: {box.content}, not {right}")
                break
    assert not faults, "\n".join(faults)
