"""Random graphs that always end, with every kind of operation, and awkward inputs for them."""

import math
import random

import numpy as np
from autograph_runtime.ir import Constant, Kind
from autograph_runtime.ir.primitives import PRIMITIVES
from engines.building import Builder

EDGES = [2**31, 2**32 + 1, 2**52 + 1, 2**53, 2**53 + 1, 3037000500, 2**62, 2**63 - 1]
AWKWARD = {
    bool: [False, True],
    int: [*range(-3, 9), 63, 64, 65, 1000, *EDGES, *(-n for n in EDGES), -(2**63)],
    float: [
        sign * x
        for x in [0.0, 5e-324, 1e-200, 0.1, 0.5, 1.0, 1.5, 2.0, 2.5, 2.675, 3.0, 27.0, 710.0]
        + [2.0**53, 2.0**63, 1e200, 1.7e308, math.inf]
        for sign in (1, -1)
    ]
    + [math.nan],
    object: [None, "a", "bc", (1, 2), 1.5, 7],
}
TAME = {
    bool: [False, True],
    int: [-2, -1, 0, 1, 1, 2, 2, 3, 4, 5, 8, 12],
    float: [-1.5, -0.0, 0.0, 0.25, 0.5, 1.0, 1.0, 2.0, 2.0, 3.5, 4.0],
    object: AWKWARD[object],
}
TYPES = [bool, int, int, int, float, float, float, object]
COMMON = (
    "Add Sub Mul Div Mod FloorDiv Less LessEqual Greater GreaterEqual Equal NotEqual Not And Or"
)
ROWS = [row for row in PRIMITIVES if row.name not in ("RoundDecimals", "FloatBits")]  # NaNs differ
ROWS += [row for row in ROWS if row.name in f"{COMMON} Abs Max Min ToFloat".split()] * 4
_WRITES = ["Store", "Store", "Store", "Fill", "Copy"]


def column(items, cls):
    return np.fromiter(items, Kind.of(cls).dtype)


def random_case(seed, lanes=48, memory=False):
    """A graph and inputs for it. With `memory` it also has arrays and sub-graphs."""
    rng = random.Random(seed)
    maker, inputs = _Maker(rng), []

    def sample(cls):
        return rng.choice((AWKWARD if rng.random() < 0.15 else TAME)[cls])

    for cls in (int, int, float, float, bool, object):
        maker.known.append(maker.b.input(cls))
        inputs.append(column((sample(cls) for _ in range(lanes)), cls))
    for cls in (int, float):
        maker.known.append(maker.b.input(cls, "uniform"))
        inputs.append(sample(cls))
    if memory:
        maker.add_memory()
    for _ in range(rng.randint(2, 8)):
        maker.statement(3)
    maker.known[-3:-3] = words = [maker.load(0)[0] for _ in maker.arrays]
    return maker.b.finish(*words, *maker.known[-3:], *map(maker.pick, (int, float))), inputs


def _fussy(number, thing):
    return (len(thing) // number, thing) if number != 3 else (2.5, None)


class _Maker:
    def __init__(self, rng):
        self.rng, self.b = rng, Builder()
        self.known, self.scopes, self.arrays, self.subgraphs = [], [], [], []

    def add_memory(self):
        """Arrays of four words, two of which overlap, and sub-graphs that use them."""
        b = self.b
        for cls, attrs in ((int, {"region": "a"}), (float, {"region": "b"}), (bool, {})):
            address = b.allocate(6)
            b.write("Fill", address, 6, self.pick(cls), **attrs)
            self.arrays += [(address, cls, attrs), (b.Add(address, 2), cls, {})]
        for _ in range(2):
            self.subgraphs.append(self.subgraph())

    def subgraph(self):
        outer, gives, count = (self.known, self.arrays), self.types(), len(self.arrays)

        def body(*parameters):
            self.arrays = [(p, *array[1:]) for p, array in zip(parameters, outer[1], strict=False)]
            self.known = list(parameters[count:])
            return self.block(2, lambda: [*map(self.pick, gives)])

        op = self.b.subgraph(body, [int] * count + list(TAME), *gives)
        self.known, self.arrays = outer
        return op

    def invoke(self, depth):
        arguments = [*(array[0] for array in self.arrays), *map(self.pick, TAME)]
        return self.b.invoke(self.rng.choice(self.subgraphs), *arguments)

    def offset(self):
        return self.b.And(self.pick(int), 3) if self.rng.random() < 0.3 else self.rng.choice([0, 2])

    def load(self, depth):
        if self.rng.random() < 0.1:
            return [self.b.load(self.b.data([1.5, -2.0, 0.0, 7.0], float), self.offset(), float)]
        address, cls, attrs = self.rng.choice(self.arrays)
        return [self.b.load(address, self.offset(), cls, **attrs)]

    def store(self, depth):
        at, name = self.rng.randrange(len(self.arrays)), self.rng.choice(_WRITES)
        address, cls, attrs = self.arrays[at]
        if name == "Copy":
            self.b.write(name, address, self.arrays[at ^ 1][0], self.offset(), **attrs)
        else:
            self.b.write(name, address, self.offset(), self.pick(cls), **attrs)
        return []

    def constant(self, cls):
        return Constant(self.rng.choice((AWKWARD if self.rng.random() < 0.1 else TAME)[cls]), cls)

    def pick(self, cls):
        fitting = [value for value in self.known if value.kind.python is cls]
        if self.rng.random() < 0.2:
            return self.constant(cls)
        return self.rng.choice(fitting[-3:] if self.rng.random() < 0.5 else fitting)

    def types(self):
        return self.rng.choices(TYPES, k=self.rng.randint(0, 3))

    def test(self):
        if self.rng.random() < 0.3:
            return self.pick(bool)
        cls = self.rng.choice([int, float])
        name = self.rng.choice(COMMON.split()[6:12])
        other = self.rng.choice([self.pick, self.constant])(cls)
        self.known.append(getattr(self.b, name)(self.pick(cls), other))
        return self.known[-1]

    def block(self, depth, results, may_end=False, parameters=()):
        before = len(self.known)
        self.known += parameters
        for _ in range(self.rng.randint(0, 3)):
            self.statement(depth - 1)
        found = None
        if not may_end or self.rng.random() < 0.8:
            found = results()
        elif self.scopes and self.rng.random() < 0.8:
            scope = self.rng.choice(self.scopes)
            self.b.exit(scope, *(self.pick(value.type) for value in scope.outputs))
        else:
            self.b.stop("Raise")
        del self.known[before:]
        return found

    def statement(self, depth):
        makers = [self.primitive] * 10 + [
            self.select,
            self.select,
            self.stop,
            self.table,
            self.call,
        ]
        makers += [self.load, self.load, self.store] * len(self.arrays) + [self.invoke] * len(
            self.subgraphs
        )
        if depth > 0:
            makers += [self.cond] * 5 + [self.loop] * 3 + [self.scope, self.switch, self.recursion]
        outputs = self.rng.choice(makers)(depth)
        self.known += outputs

    def primitive(self, depth):
        row = self.rng.choice(ROWS)
        operands = [self.pick(kind.python) for kind in row.operands]
        if row.name == "Pow":
            guarded = operands[row.result is Kind.INT]
            self.b.stop("Bail", self.b.Less(guarded, row.result.python(0)))
        return [getattr(self.b, row.name)(*operands)]

    def select(self, depth):
        cls = self.rng.choice(TYPES)
        return [self.b.select(self.test(), self.pick(cls), self.pick(cls))]

    def stop(self, depth):
        name = self.rng.choice(["Assert", "Bail"])
        join = self.b.Or if name == "Assert" else self.b.And
        self.b.stop(
            name, join(self.test(), self.test()) if self.rng.random() < 0.7 else self.test()
        )
        return []

    def table(self, depth):
        cls = self.rng.choice(TYPES)
        table = Constant(column(TAME[cls], cls), cls)
        if cls is int and self.rng.random() < 0.5:
            return [self.b.search(table, self.pick(int), self.rng.choice(["left", "right"]))]
        return [self.b.lookup(table, self.b.Mod(self.pick(int), len(TAME[cls])))]

    def call(self, depth):
        if self.rng.random() < 0.7:
            return self.b.mapped(repr, [self.pick(self.rng.choice(TYPES))], str)
        return self.b.mapped(_fussy, [self.pick(int), self.pick(object)], int, object)

    def cond(self, depth, test=None, arms=None):
        types, test = self.types(), test or self.test
        first, before = test(), len(self.known)

        def arm(may_end=True):
            return self.block(depth, lambda: [*map(self.pick, types)], may_end)

        def later_test():
            if not arms and self.rng.random() < 0.3:
                self.statement(depth - 1)
            return [test()]

        blocks = [arm, later_test] * (arms or self.rng.choice([1, 1, 1, 2, 3]))
        blocks[-1] = arm
        blocks[self.rng.choice([0, -1])] = lambda: arm(may_end=False)
        outputs = self.b.cond(first, *blocks)
        del self.known[before:]
        return outputs

    def switch(self, depth):
        """A long ladder that compares one value with constants."""
        cls = self.rng.choice([int, float])
        key, names = self.pick(cls), self.rng.sample(COMMON.split()[6:12], self.rng.choice([1, 3]))

        def test():
            return getattr(self.b, self.rng.choice(names))(key, self.constant(cls))

        return self.cond(min(depth, 1), test, arms=self.rng.randint(6, 20))

    def loop(self, depth):
        b, types = self.b, self.types()
        bound = self.rng.choice([3, b.Mod(self.pick(int), 7)])

        def body(go, turn, *state):
            def results():
                following = b.Add(turn, 1)
                more = b.Less(following, bound)
                more = b.And(more, self.test()) if self.rng.random() < 0.4 else more
                return [more, following, *map(self.pick, types)]

            return self.block(depth, results, self.rng.random() < 0.2, [go, turn, *state])

        return b.loop(body, self.rng.choice([True, self.test()]), 0, *map(self.pick, types))

    def scope(self, depth):
        types = self.types()

        def body(scope):
            def results():
                self.known += self.cond(depth)
                return [*map(self.pick, types)]

            self.scopes.append(scope)
            found = self.block(depth + 1, results)
            self.scopes.pop()
            return found

        return self.b.scope(body, *types)

    def recursion(self, depth):
        b, takes, gives = self.b, self.types(), self.types()

        def body(call, fuel, *parameters):
            def base():
                return self.block(depth, lambda: [*map(self.pick, gives)])

            def again():
                before = len(self.known)
                for _ in range(self.rng.randint(1, 2)):
                    outputs = b.recurse(call, b.Sub(fuel, 1), *map(self.pick, takes))
                    self.known += outputs
                results = base()
                del self.known[before:]
                return results

            def results():
                return b.cond(b.Greater(fuel, 0), again, base)

            outer, self.scopes = self.scopes, []
            found = self.block(depth, results, parameters=[fuel, *parameters])
            self.scopes = outer
            return found

        return b.call(body, [b.Mod(self.pick(int), 3), *map(self.pick, takes)], *gives)
