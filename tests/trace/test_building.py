"""Graphs built by hand: names, contexts and control dependencies."""

import asyncio
import threading

import numpy as np
import pytest

from autograph import (
    Assert,
    AutographError,
    Graph,
    InvalidContextError,
    Operation,
    Raise,
    autograph,
    cond,
    control_dependencies,
    executing_eagerly,
    identity,
    name_scope,
    placeholder,
    while_loop,
)


def test_an_operation_describes_itself():
    with Graph() as g:
        x = placeholder(float, name="x")
        y = x + 1.0
    op = y.op
    assert isinstance(op, Operation)
    assert (op.name, op.type, op.control_inputs) == ("Add", "Add", [])
    assert op.inputs[0] is x and op.outputs[0] is y
    assert op.control_flow_context is None and op.while_context is None
    assert op.source.file == __file__
    assert op.source.line == test_an_operation_describes_itself.__code__.co_firstlineno + 3
    assert all(value.op in g.operations for op in g.operations for value in op.inputs)


def test_names_are_unique_and_nested_operations_are_listed():
    with Graph() as g:
        x = placeholder(int, name="x")
        placeholder(int, name="x")
        for _ in range(2):
            while_loop(
                lambda k: k < 9, lambda k: (cond(k > 2, lambda: k * 2, lambda: k + 1),), (x,)
            )
    names = [op.name for op in g.operations]
    assert len(set(names)) == len(names)
    assert {"x", "x_1", "while/body/cond/then/Mul", "while_1/body/cond/else/Add"} <= set(names)


def test_eager_is_per_thread_and_per_task():
    seen = {}

    async def builder(inside, checked):
        with Graph():
            inside.set()
            await checked.wait()
            seen["builder"] = executing_eagerly()

    async def bystander(inside, checked):
        await inside.wait()
        seen["task"] = executing_eagerly()
        checked.set()

    async def both():
        events = asyncio.Event(), asyncio.Event()
        await asyncio.gather(builder(*events), bystander(*events))

    asyncio.run(both())
    with Graph():
        thread = threading.Thread(target=lambda: seen.update(thread=executing_eagerly()))
        thread.start()
        thread.join()
    assert seen == {"task": True, "builder": False, "thread": True}
    assert executing_eagerly()


class TestNameScope:
    def test_nests_and_yields_its_full_name(self):
        with Graph():
            x = placeholder(float)
            with name_scope("a") as outer, name_scope("b") as inner:
                assert (outer, inner, (x * 2).op.name) == ("a/", "a/b/", "a/b/Mul")

    def test_repeats_are_made_unique(self):
        scopes = []
        with Graph():
            for _ in range(3):
                with name_scope("safe") as scope:
                    scopes.append(scope)
        assert scopes == ["safe/", "safe_1/", "safe_2/"]

    def test_a_trailing_slash_enters_the_scope_as_it_is(self):
        with Graph():
            x = placeholder(float)
            with name_scope("a") as scope:
                first = -x
            with name_scope("other"), name_scope(scope) as again:
                assert (again, first.op.name, (-x).op.name) == ("a/", "a/Neg", "a/Neg_1")

    def test_default_name(self):
        with Graph(), name_scope(None, "fallback") as a, name_scope("given", "fallback") as b:
            assert (a, b) == ("fallback/", "fallback/given/")
        with pytest.raises(ValueError, match="default_name"), name_scope(None):
            pass

    def test_takes_its_graph_from_values(self):
        with Graph() as g:
            x = placeholder(float)
        with Graph():
            other = placeholder(float, name="other")
            with name_scope("late", values=[1.0, x]):
                y = x * 3
        assert y.op.name == "late/Mul" and y.op in g.operations
        assert g.run(y, {x: [1.0]}).tolist() == [3.0]
        with pytest.raises(InvalidContextError, match="other"), name_scope("s", values=[x, other]):
            pass

    def test_is_restored_after_an_exception(self):
        with Graph():
            x = placeholder(float)
            with pytest.raises(KeyError), name_scope("gone"):
                raise KeyError
            assert (-x).op.name == "Neg"

    def test_does_nothing_when_eager(self):
        with name_scope("idle") as scope:
            assert scope == "" and executing_eagerly()

    @pytest.mark.parametrize("name", ["/a", "a//b", 3])
    def test_a_bad_name_is_refused(self, name):
        with Graph(), pytest.raises(ValueError, match="is not a name"), name_scope(name):
            pass


class TestContexts:
    def test_each_operation_knows_its_branch_and_nearest_loop(self):
        def outer(i):
            (j,) = while_loop(
                lambda j: j < i, lambda j: (cond(j > 2, lambda: j * 2, lambda: j + 1),), (i // 2,)
            )
            return (j - 3,)

        with Graph() as g:
            while_loop(lambda i: i > 0, outer, (placeholder(int),))
        by_type = {op.type: op for op in g.operations}
        product, difference = by_type["Mul"], by_type["Sub"]
        assert product.control_flow_context.op.type == "Cond"
        assert product.while_context.name == "while/body/while/body"
        assert difference.control_flow_context is difference.while_context
        assert difference.while_context.op.while_context is None
        assert product.while_context.op.while_context is difference.while_context

    @pytest.mark.parametrize("inside", ["cond/then/Mul", "while/body/Mul"])
    def test_a_value_cannot_be_used_outside_its_context(self, inside):
        leaked = []

        def double(value):
            leaked.append(value * 2)
            return (leaked[-1],)

        with Graph():
            x = placeholder(float)
            if inside.startswith("cond"):
                cond(x > 0, double, lambda value: (value,), (x,))
            else:
                while_loop(lambda value: value < 9, double, (x,))
            with pytest.raises(InvalidContextError, match=f"Add cannot use {inside}"):
                leaked[-1] + 1

    def test_a_value_cannot_be_used_in_the_other_branch(self):
        leaked = []
        with Graph(), pytest.raises(InvalidContextError, match="else/Add cannot use cond/then/Neg"):
            x = placeholder(float)
            cond(x > 0, lambda: leaked.append(-x), lambda: leaked[0] + 1)

    def test_a_value_cannot_be_used_in_another_graph(self):
        with Graph():
            x = placeholder(float, name="x")
        with Graph(), pytest.raises(InvalidContextError, match="Mul cannot use x.*another graph"):
            x * 2

    def test_a_value_has_no_plain_truth(self):
        with Graph(), pytest.raises(AutographError, match="use cond or while_loop"):
            bool(placeholder(float) > 0)


class TestControlDependencies:
    def build(self):
        with Graph() as g:
            x = placeholder(float, name="x")
            with name_scope("safe"):
                check = Assert(x >= 0, "x is negative")
                with control_dependencies([check]):
                    y = identity(x * 2)
            z = x * 3
        return g, x, check, y, z

    def test_a_check_runs_only_for_outputs_that_depend_on_it(self):
        g, x, check, y, z = self.build()
        assert (y.op.name, y.op.control_inputs, check.type) == ("safe/Identity", [check], "Assert")
        assert g.run(y, {x: np.arange(3.0)}).tolist() == [0.0, 2.0, 4.0]
        assert g.run(z, {x: [-1.0]}).tolist() == [-3.0]
        with pytest.raises(AssertionError, match="x is negative"):
            g.run(y, {x: [1.0, -1.0]})

    def test_control_inputs_can_be_added_later(self):
        g, x, check, _, z = self.build()
        with g:
            small = Assert(x < 9, lambda: "x is large")
        z.op.add_control_input(check)
        z.op.add_control_inputs([small, check])
        assert z.op.control_inputs == [check, small]
        with pytest.raises(AssertionError, match="x is large"):
            g.run(z, {x: [1.0, 10.0]})

    def test_a_cycle_is_refused(self):
        _, x, check, y, _ = self.build()
        for waiting, op in [(check, y.op), (y.op, y.op), (x.op, check)]:
            with pytest.raises(ValueError, match="cycle"):
                waiting.add_control_input(op)
        assert check.control_inputs == []

    def test_a_control_input_from_elsewhere_is_refused(self):
        (_, _, check, _, _), (_, _, _, y, _) = self.build(), self.build()
        with pytest.raises(InvalidContextError, match="safe/Identity cannot use safe/Assert"):
            y.op.add_control_input(check)
        with pytest.raises(TypeError, match="not str"):
            y.op.add_control_input("safe/Assert")

    def test_blocks_nest_and_none_clears_them(self):
        with Graph():
            x = placeholder(float)
            a, b = Assert(x > 0), Assert(x > 1)
            with control_dependencies([a]), control_dependencies([b]):
                assert (-x).op.control_inputs == [a, b]
                with control_dependencies(None):
                    assert (-x).op.control_inputs == []

    def test_a_raise_in_a_branch_stops_the_elements_that_take_it(self):
        with Graph() as g:
            x = placeholder(int)
            y = cond(x > 0, lambda: x + 1, lambda: Raise(lambda: KeyError("not positive")))
        assert g.run(y, {x: [1, 2]}).tolist() == [2, 3]
        with pytest.raises(KeyError, match="not positive"):
            g.run(y, {x: [1, 0]})


def test_operators_run_at_once_on_plain_values():
    assert cond(0, lambda a: a, lambda a: -a, (2,)) == -2
    assert while_loop(lambda a, b: b, lambda a, b: (b, a % b), (12, 18)) == (6, 0)
    assert Assert(True, lambda: 1 / 0) is None
    with control_dependencies([None]):
        assert identity(3) == 3
    with pytest.raises(AssertionError, match="^late$"):
        Assert([], lambda: "late")
    with pytest.raises(KeyError):
        Raise(KeyError)
    with Graph(), pytest.raises(AssertionError, match="^plain$"):
        Assert(1 > 2, "plain")


def test_a_check_runs_though_the_other_arm_only_passes_a_value_on():
    @autograph
    def checked(k):
        assert k != 3, "three"
        if k > 5:
            raise KeyError("large")
        return k

    with Graph() as g:
        x = placeholder(int)
        direct, called = cond(x > 0, lambda: Raise(KeyError), lambda: x) * 10, checked(x)
    assert g.run((direct, called), {x: [-1]}) == ([-10], [-1])
    for output, value, error in [
        (direct, 1, KeyError),
        (called, 6, KeyError),
        (called, 3, AssertionError),
    ]:
        with pytest.raises(error):
            g.run(output, {x: [0, value]})
    traced = checked.graph(np.arange(2))
    with pytest.raises(AssertionError):
        traced.run(traced.root.results, {traced.inputs[0]: [3]})
