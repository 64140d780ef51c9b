"""What each pass does and leaves undone. Every result must also still mean the same."""

import itertools
import math

import pytest
from autograph_runtime.engines import scalar
from autograph_runtime.ir import Constant, Kind
from autograph_runtime.ir.analysis.uniformity import varying_values
from autograph_runtime.ir.definition import OPCODES
from autograph_runtime.ir.primitives import checks
from autograph_runtime.transforms.optimize import PIPELINE, optimize
from engines.building import Builder
from engines.random_graphs import AWKWARD, column, random_case
from engines.running import assert_same, checked, compiled, expected, outcomes


def built(build, *types):
    b = Builder()
    return b.finish(*build(b, *map(b.input, types)))


def optimised(build, *types):
    """The operations that are left, once the graph has been compared on awkward inputs."""
    graph = built(build, *types)
    lanes = zip(*itertools.product(*(AWKWARD[cls] for cls in types)), strict=True)
    inputs = [column(items, cls) for items, cls in zip(lanes, types, strict=True)]
    result = optimize(graph, True, checked(PIPELINE))
    assert_same(
        outcomes(scalar.ScalarProgram(result), graph, inputs), expected(graph, inputs), inputs
    )
    return operations(result)


def operations(graph):
    return [op for op in graph.root.walk() if op.type != "Placeholder"]


def types(ops):
    return " ".join(op.type for op in ops)


def checks_of(ops):
    return [check for op in ops for check in op.checks]


def thrice(b, body, *state, go=True):
    """Three turns of `body`, and the last state."""

    def turn(go, count, *state):
        results, count = body(*state), b.Add(count, 1)
        return [b.Less(count, 3), count, *results]

    return b.loop(turn, go, 0, *state)[2:]


@pytest.mark.parametrize("rewrite", dict.fromkeys(PIPELINE), ids=lambda rewrite: rewrite.__name__)
def test_each_pass_alone_keeps_the_meaning(rewrite):
    for seed in range(1000, 1025):
        graph, inputs = random_case(seed, lanes=16)
        before = [(op, [*op.inputs], op.checks, {**op.attrs}) for op in graph.operations]
        got = outcomes(compiled(graph, "scalar", [rewrite]), graph, inputs)
        assert_same(got, expected(graph, inputs), inputs)
        assert before == [(op, op.inputs, op.checks, op.attrs) for op in graph.operations]


class TestDeadValues:
    def test_values_go_and_checks_stay(self):
        assert types(optimised(lambda b, x: [b.Tanh(x), b.Div(1.0, x), x][2:], float)) == "Div"

    def test_state_that_only_feeds_itself_goes(self):
        ops = optimised(lambda b, x: thrice(b, lambda p, q: [b.Neg(p), b.Tanh(q)], x, x)[:1], float)
        assert types(ops) == "While Neg Add Less"

    def test_an_unused_loop_stays_since_it_may_never_end(self):
        graph = built(lambda b, go: b.loop(lambda go: [go], go) and [], bool)
        assert types(operations(optimize(graph, True))) == "While"


class TestFolding:
    def test_constants_and_units(self):
        assert not optimised(lambda b, n: [b.Add(b.Mul(b.Sub(3, 2), n), 0)], int)

    def test_no_float_algebra(self):
        ops = optimised(lambda b, x: [b.Mul(x, 0.0), b.Add(x, 0.0), b.Sub(x, x)], float)
        assert types(ops) == "Mul Add Sub"

    def test_a_constant_failure_is_left_for_the_lanes_that_reach_it(self):
        ops = optimised(lambda b, t: b.cond(t, lambda: [b.Mod(1, 0)], lambda: [0]), bool)
        assert checks_of(ops) == [checks.ZERO_DIVISOR]

    def test_a_repeated_test_is_decided(self):
        def build(b, t, x):
            b.stop("Assert", t)
            return b.cond(t, lambda: [x], lambda: [b.Exp(x)])

        assert types(optimised(build, bool, float)) == "Assert"

    def test_a_clamp_becomes_max(self):
        assert types(optimised(lambda b, x: [b.select(b.Less(x, 0.0), 0.0, x)], float)) == "Max"


class TestSharing:
    def test_operands_in_either_order(self):
        assert types(optimised(lambda b, m, n: [b.Mul(m, n), b.Mul(n, m)], int, int)) == "Mul"

    def test_an_unchecked_operation_does_not_stand_for_a_checked_one(self):
        assert checks_of(optimised(lambda b, x: [b.Log(x, checks=()), b.Log(x)], float))

    def test_zeros_of_either_sign_differ(self):
        assert len(optimised(lambda b, x: [b.Mul(x, 0.0), b.Mul(x, -0.0)], float)) == 2

    def test_across_turns(self):
        def build(b, x):
            def body(x, _):
                following = b.Add(b.Mul(x, x), 1.0)
                return [following, b.Mul(following, following)]

            return thrice(b, body, x, x)

        assert types(optimised(build, float)) == "Mul While Add Mul Add Less"


class TestRanges:
    def test_a_branch_proves_a_divisor(self):
        def build(b, x):
            return b.cond(b.Equal(x, 0.0), lambda: [x], lambda: [b.Div(1.0, x)])

        assert not checks_of(optimised(build, float))

    def test_a_false_comparison_does_not_rule_out_nan(self):
        def build(b, x):
            b.stop("Bail", b.Greater(b.Abs(x), 5.0))
            b.stop("Bail", b.Or(b.Less(x, 0.0), b.Greater(x, 5.0)))
            return [b.Floor(x)]

        assert checks_of(optimised(build, float)) == [checks.NAN_TO_INT]

    def test_a_remainder_cannot_overflow(self):
        assert not checks_of(optimised(lambda b, n: [b.Mul(b.Mod(n, 7), 1000)], int))

    def test_a_loop_test_holds_inside_and_a_counter_cannot_overflow(self):
        def build(b, m, n):
            def turn(go, m, n, steps):
                rest = b.Mod(m, n)
                return [b.NotEqual(rest, 0), n, rest, b.Add(steps, 1)]

            return b.loop(turn, b.NotEqual(n, 0), m, n, 0)

        assert not checks_of(optimised(build, int, int))


class TestStrength:
    def test_powers_of_two(self):
        ops = optimised(lambda b, n, x: [b.FloorDiv(n, 8), b.Mod(n, 2), b.Div(x, 4.0)], int, float)
        assert types(ops) == "RShift And Mul"

    def test_a_square_keeps_its_check_and_is_left_alone_when_exact(self):
        graph = built(lambda b, x: [b.Pow(x, 2.0)], float)
        [square] = operations(optimize(graph, False))
        assert square.type == "Mul" and checks_of([square]) == [checks.RANGE]
        assert types(operations(optimize(graph, True))) == "Pow"

    def test_a_power_with_a_domain_keeps_it(self):
        graph = built(lambda b, x: [b.Pow(x, 0.5, checks=(checks.POW_DOMAIN,))], float)
        assert checks_of(operations(optimize(graph, False))) == [checks.POW_DOMAIN]


class TestBranches:
    def test_cheap_arms_become_selects_and_logic(self):
        def build(b, t, x):
            return b.cond(t, lambda: [b.Neg(x), b.Less(x, 1.0)], lambda: [x, False])

        assert types(optimised(build, bool, float)) == "Neg Less Select And"

    def test_costly_arms_and_uniform_tests_stay(self):
        b = Builder()
        t, u, x = b.input(bool), b.input(bool, "uniform"), b.input(float)
        costly = b.cond(t, lambda: [b.Tanh(x)], lambda: [x])
        graph = b.finish(*costly, *b.cond(u, lambda: [b.Neg(x)], lambda: [x]))
        assert types(operations(optimize(graph, True))) == "Cond Tanh Cond Neg"

    def test_an_arm_that_raises_becomes_a_check(self):
        def build(b, t, x):
            return b.cond(t, lambda: b.stop("Raise"), lambda: [b.Exp(x)])

        assert types(optimised(build, bool, float)) == "Raise Exp"

    @staticmethod
    def ladder(b, key, points, arm):
        blocks = []
        for i, point in enumerate(points):
            compare = [b.Less, b.Equal, b.LessEqual][i % 3]
            blocks += [lambda c=compare, p=point: [c(key, p)], lambda i=i: arm(i)]
        return b.cond(*blocks[0](), *blocks[1:], lambda: arm(-1))

    @pytest.mark.parametrize("cls", [int, float])
    def test_a_ladder_of_constants_becomes_a_search(self, cls):
        points = sorted(x for x in AWKWARD[cls] if not math.isnan(x))[1:-1]
        found = types(optimised(lambda b, x: self.ladder(b, x, points, lambda i: [i]), cls))
        assert "Search" in found and "Cond" not in found

    def test_a_long_ladder_becomes_a_tree(self):
        def build(b, n):
            return self.ladder(b, n, range(-10, 90), lambda i: [b.Mul(n, i)])

        assert max(len(op.blocks) for op in optimised(build, int)) <= 14

    def test_rows_of_constants_become_tables(self):
        def build(b, m, n):
            rows = [lambda i=i: [b.Mod(m, n), i, i / 2, Constant(str(i))] for i in range(3)]
            return b.cond(b.Less(m, n), rows[0], lambda: [b.Less(n, 0)], *rows[1:])

        assert types(optimised(build, int, int)).endswith("Lookup Lookup Lookup")

    def test_a_costly_test_is_nested(self):
        def build(b, t, x):
            return b.cond(t, lambda: [1], lambda: [b.Less(b.Exp(x), 2.0)], lambda: [2], lambda: [3])

        ops = optimised(build, bool, float)
        assert [op.block.role for op in ops if op.type == "Exp"] == ["else"]

    def test_costly_work_after_an_exit_is_nested(self):
        def build(b, t, x):
            def body(scope):
                b.cond(t, lambda: b.exit(scope, x), lambda: [])
                return [b.Erf(x)]

            return b.scope(body, float)

        assert [op.block.role for op in optimised(build, bool, float) if op.type == "Erf"] == [
            "else"
        ]


class TestLoops:
    def test_an_invariant_is_hoisted(self):
        ops = optimised(lambda b, x: thrice(b, lambda y: [b.Add(y, b.Tanh(x))], x), float)
        assert types(ops).startswith("Tanh While")

    def test_a_hoisted_check_is_only_for_the_lanes_that_enter(self):
        def build(b, t, x):
            return thrice(b, lambda y: [b.Add(y, b.Log(x))], x, go=t)

        assert types(optimised(build, bool, float)).startswith("Cond Log While")

    def test_a_check_does_not_overtake_another(self):
        ops = optimised(
            lambda b, x: thrice(b, lambda y: [b.Add(b.Div(1.0, y), b.Log(x))], x), float
        )
        assert types(ops).startswith("While")

    def test_a_counter_is_uniform_inside_and_varies_after(self):
        def build(b, n):
            return b.loop(lambda go, i: [b.Less(i, n), b.Add(i, 1)], True, 0)

        graph = optimize(built(build, int), True)
        loop, varying = graph.root.operations[-1], varying_values(graph)
        assert loop.blocks[0].parameters[1] not in varying and loop.outputs[1] in varying


class TestExactness:
    @pytest.mark.parametrize(
        ("use", "exact"),
        [
            (lambda b, y: y, False),
            (lambda b, y: b.Less(y, 3.0), False),
            (lambda b, y: b.NotEqual(y, y), False),
            (lambda b, y: b.Equal(b.Mul(y, 3.0), 3.0), True),
            (lambda b, y: b.Floor(*thrice(b, lambda y: [b.Add(y, 0.5)], y)), True),
            (lambda b, y: b.Equal(b.Neg(b.Neg(b.Neg(b.Neg(b.Neg(b.Neg(y)))))), 3.0), True),
            (lambda b, y: b.Equal(y, math.inf), False),
            (lambda b, y: b.Max(b.Sqrt(b.select(b.Less(y, 1.0), y, 2.0)), 0.0), False),
            (lambda b, y: b.Add(b.ToInt(b.Less(y, 3.0)), 1), False),
            (lambda b, y: b.FloatFloor(y), True),
            (lambda b, y: b.Mod(y, 1.0), True),
            (lambda b, y: b.Fmod(7.0, y), True),
            (lambda b, y: b.Copysign(1.0, b.Sub(y, 3.0)), True),
            (lambda b, y: b.FloatBits(y), False),
            (lambda b, y: b.And(b.FloatBits(y), 1), True),
            (lambda b, y: b.Less(b.FloatBits(y), 1), True),
            (lambda b, y: b.search(Constant(column([3.0], float), float), y, "left"), True),
            (lambda b, y: b.mapped(repr, [y], str)[0], True),
            (lambda b, y: b.mapped(abs, [y], float, continuous=True)[0], False),
        ],
    )
    def test_marks(self, use, exact):
        graph = built(lambda b, x: [use(b, b.Cbrt(x))], float)
        for strict in (False, True):
            first = operations(optimize(graph, strict))[0]
            assert first.attrs.get("exact", False) is (exact or strict)

    @pytest.mark.parametrize(("calls", "exact"), [(0, False), (1, False), (4, True)])
    def test_all_are_marked_where_that_costs_little_beside_calls_of_python(self, calls, exact):
        def build(b, x):
            attrs = {"function": abs, "label": "abs"}
            called = [b.add("External", [x], [float], attrs=attrs).outputs[0] for _ in range(calls)]
            return [b.Cbrt(x), b.Pow(x, 3.0), *called]

        graph = optimize(built(build, float), False)
        [root] = [op for op in operations(graph) if op.type == "Cbrt"]
        assert graph.is_exact is root.attrs.get("exact", False) is exact

    def test_a_power_that_became_a_product_is_still_inexact(self):
        assert not optimize(built(lambda b, x: [b.Pow(x, 3.0)], float), False).is_exact

    def test_an_operation_that_says_nothing_of_itself_is_a_step(self):
        steps = [op for op in OPCODES.values() if not (op.continuous or op.threshold)]
        for opcode in (op for op in steps if (Kind.FLOAT,) in op.rows):
            graph = built(lambda b, x, name=opcode: [getattr(b, name)(b.Cbrt(x))], float)
            assert operations(optimize(graph, False))[0].attrs["exact"], opcode

    def test_log10_stays_itself_in_a_loop(self):
        graph = built(lambda b, x: thrice(b, lambda y: [b.Log10(y)], x), float)
        assert "Log10" in types(operations(optimize(graph, False)))


def test_a_recursive_block_takes_what_it_reads_as_parameters():
    def build(b, x):
        return b.call(
            lambda call: b.cond(b.Less(x, 0.0), lambda: b.recurse(call), lambda: [x]), [], float
        )

    call, *inner = operations(optimize(built(build, float), True, passes=()))
    [parameter] = call.blocks[0].parameters
    assert parameter.kind is Kind.FLOAT and inner[-1].inputs == [parameter]
