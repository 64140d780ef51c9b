"""Ladders. Each arm runs on the lanes that take it, and writes its results among the outputs."""

from collections import Counter, defaultdict
from collections.abc import Iterator

from autograph_runtime.engines.numpy.codegen.generator import Generator
from autograph_runtime.ir import Block, Kind, Operation, Value
from autograph_runtime.ir.analysis.constants import identity, is_undefined, undefined
from autograph_runtime.ir.analysis.flow import arms, tests

# In the nanoseconds of `analysis.costs`: finding the lanes of an arm, for each of the parent's;
# moving one of its items in or out; and writing an output in place, around others' items or not.
_FIND, _GATHER, _SCATTER, _BLEND, _COPY = 0.4, 0.7, 1.4, 1.2, 0.2

Write = tuple[str, Value, bool]  # an output, its value, and whether nothing is in it yet


def write_cond(g: Generator, op: Operation) -> None:
    (_write_uniform if g.varying.isdisjoint(tests(op)) else _write_varying)(g, op)


def _steps(g: Generator, op: Operation, going_on: str) -> Iterator[tuple[str | None, Block]]:
    """Write the tests, each under `going_on`, and yield each arm with its test if it has one."""
    last = {value: at for at, block in enumerate(op.blocks) for value in g.captures[block]}
    from_tests = defaultdict(list)
    for value, at in last.items():
        if value.block and value.block.op is op:
            from_tests[at].append(value)
    yield g.name(op.inputs[0]), op.blocks[0]
    for at in range(1, len(op.blocks) - 1, 2):
        test, arm = op.blocks[at : at + 2]
        with g.code.under(f"if {going_on}:"):
            g.block(test, last)
            if test.results is None:
                return
            yield g.name(test.results[0]), arm
        g.release(v for v in test.results if v.block is test and v not in last)
        g.release(from_tests[at] + from_tests[at + 1])
    with g.code.under(f"if {going_on}:"):
        yield None, op.blocks[-1]
    g.release(from_tests[len(op.blocks) - 1])


def _write_uniform(g: Generator, op: Operation) -> None:
    """All lanes take the same arm, so it is an ordinary `if`."""
    code, undecided = g.code, g.module.fresh("open")
    for output in op.outputs:
        if output in g.varying:
            g.allocate(output)
        else:
            code.line(f"{g.define(output)} = {g.name(undefined(output.kind))}")
    code.line(f"{undecided} = True")
    with g.perhaps():
        for test, arm in _steps(g, op, undecided):
            with code.under(f"if {test or True}:"), g.perhaps():
                code.line(f"{undecided} = False")
                g.block(arm, g.captures[arm])
                for output, result in zip(op.outputs, arm.results or (), strict=False):
                    if output in g.varying:
                        code.line(f"{g.name(output)}[...] = {g.operand(result)}")
                    else:
                        code.line(f"{g.name(output)} = {g.name(result)}")
            g.release(value for value in arm.results or () if value.block is arm)


def _write_varying(g: Generator, op: Operation) -> None:
    defaults = [_default(op, at) for at in range(len(op.outputs))]
    blank = {output for output, default in zip(op.outputs, defaults, strict=True) if not default}
    for output, default in zip(op.outputs, defaults, strict=True):
        name = g.allocate(output)
        if default:
            g.code.line(f"{name}[...] = {g.operand(default)}")
    rest = g.module.fresh("rest")
    g.code.line(f"{rest} = {g.bound.lanes}.fork()")
    with g.perhaps(rest):
        for test, arm in _steps(g, op, f"{rest}.alive"):
            writes = [
                (g.name(output), result, output in blank)
                for output, result, default in zip(
                    op.outputs, arm.results or (), defaults, strict=False
                )
                if not (default and (is_undefined(result) or identity(result) == identity(default)))
            ]
            if arm.operations or writes:
                _write_arm(g, arm, test, writes)
            elif test:
                g.code.line(f"{rest}.skip({test})")
            if arm.results:
                blank.clear()


def _default(op: Operation, at: int) -> Value | None:
    """What to fill an output with beforehand: the commonest result that is known by then."""
    results = [arm.results[at] for arm in arms(op) if arm.results]
    known = [v for v in results if not (v.block and v.block.op is op or is_undefined(v))]
    if not known:
        return next(filter(is_undefined, results), None)
    votes = Counter(map(identity, known))
    return max(reversed(known), key=lambda value: votes[identity(value)])


def _write_arm(g: Generator, arm: Block, test: str | None, writes: list[Write]) -> None:
    code, outer, bound = g.code, g.bound, g.new_bindings()
    read = {value for op in arm.operations for value in g.captures.reads(op)}
    read.update(result for _, result, _ in writes)
    gathered = [value for value in g.captures[arm] if value in g.varying and value in read]
    share = _break_even(g.costs[arm], len(gathered), writes)
    split = f"split({test}, {share})" if test else f"remainder({share})"
    with code.under(f"if {bound.lanes} := {outer.lanes}.{split}:"), g.inside(bound):
        code.line(f"{bound.size} = {bound.lanes}.size")
        code.later(bound.prologue)
        for value in gathered:
            gather = f"{bound.lanes}.gather({outer.names[value]}, {g.buffer(value)})"
            code.line(f"{g.redefine(value)} = {gather}")
            if value in outer.magnitudes:
                bound.magnitudes[value] = outer.magnitudes[value]
        held = []
        for output, result, blank in writes:
            if result in g.varying and result.block is arm and result not in bound.homes:
                held.append(buffer := g.pool.take(result.kind))
                home = bound.homes[result] = g.module.fresh("home")
                direct = f"{bound.lanes}.index is None" if blank else f"{bound.lanes}.is_whole()"
                code.line(f"{home} = {output} if {direct} else {bound.cut(buffer, result.kind)}")
        g.block(arm)
        for buffer in held:
            g.pool.free(buffer)
        for output, result, blank in writes:
            method = "spread" if blank else "scatter"
            code.line(f"{bound.lanes}.{method}({output}, {g.operand(result)})")


def _break_even(cost: float, gathers: int, writes: list[Write]) -> float:
    """The share of lanes above which an arm is quicker run in place, on all items, than packed."""
    in_place = cost + sum(
        _COPY if blank or result.kind is Kind.BOOL else _BLEND for _, result, blank in writes
    )
    packed = cost + _GATHER * gathers + _SCATTER * len(writes)
    return round(min(0.97, max(0.0, in_place - _FIND) / (packed or 1)), 2)
