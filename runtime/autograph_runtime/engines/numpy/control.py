"""Write the operations that steer lanes: branches, loops, scopes, calls and bails."""

from collections import Counter
from collections.abc import Collection, Iterator, Sequence
from contextlib import contextmanager

from autograph_runtime.engines.limits import MAX_DEPTH, too_deep
from autograph_runtime.engines.numpy import workspace
from autograph_runtime.engines.numpy.buffers import Frame, Slots
from autograph_runtime.engines.numpy.generate import Generator, overwrites_safely
from autograph_runtime.engines.numpy.loop import Loop
from autograph_runtime.engines.numpy.stragglers import FEW, Stragglers
from autograph_runtime.engines.numpy.writer import listed
from autograph_runtime.graph import Block, Constant, Graph, Kind, Operation, Value
from autograph_runtime.optimize.edit import is_undefined, undefined
from autograph_runtime.optimize.flow import arms, tests

# What packing an arm's lanes costs, in the nanoseconds of `optimize.costs`.
_INDEX, _GATHER, _SCATTER = 0.5, 0.6, 0.6


class ProgramGenerator(Generator):
    def __init__(self, graph: Graph) -> None:
        super().__init__(graph)
        self.module.namespace.update(
            Loop=Loop, borrow=workspace.borrow, give_back=workspace.give_back
        )
        self.callees: dict[Operation, str] = {}
        self.lane_bytes: list[int] = []  # of workspace, for each function
        self.function("run", graph.root, graph.inputs)

    def control(self, op: Operation, unread: Collection[Value]) -> None:
        match op.type:
            case "Cond" if self.varying.isdisjoint(tests(op)):
                self.uniform_ladder(op)
            case "Cond":
                self.ladder(op)
            case "While":
                self.loop(op, unread)
            case "Scope":
                self.scope(op)
            case "Exit":
                self.leave(op.attrs["target"], op.inputs)
            case "Call" | "Recurse":
                self.invoke(op)
            case _:
                self.bail(op)

    def bail(self, op: Operation) -> None:
        cause, lanes = self.module.refer(op.attrs["cause"], "cause"), self.frame.lanes
        test, negated = self.name(op.inputs[0]) if op.inputs else "True", op.type == "Assert"
        if self.varying.isdisjoint(op.inputs):
            self.code.line(f"if {'not ' * negated}{test}: {lanes}.bail_where(True, {cause})")
        elif negated:
            failing = f"count({test}) != {self.frame.size}"
            self.code.line(f"if {failing}: {lanes}.bail_where(~{test}, {cause})")
        else:
            self.code.line(f"if count({test}): {lanes}.bail_where({test}, {cause})")

    # Functions

    def function(self, name: str, body: Block, parameters: Sequence[Value]) -> None:
        """Write `name(lanes, depth, inputs, outputs)`."""
        self.frame = frame = self.new_frame()
        self.code = code = self.module.function(name, [frame.lanes, "depth", "inputs", "outputs"])
        self.slots, rows, results = Slots(), list[str](), body.results or []
        code.line(f"{frame.size} = {frame.lanes}.size")
        code.line(f"{listed([*map(self.define, parameters)])} = inputs")
        outputs = [self.module.fresh("out") for _ in results]
        if outputs:
            code.line(f"{listed(outputs)} = outputs")
        code.later(rows)
        code.later(frame.prologue)
        frame.homes = {
            value: out
            for value, out in zip(results, outputs, strict=True)
            if value in self.varying and value not in parameters
        }
        self.block(body)
        for value, out in zip(results, outputs, strict=True):
            if frame.homes.get(value) != out:
                code.line(f"{out}[...] = {self.operand(value)}")
        words, flags = self.slots.counts
        if words or flags:
            rows.append("space = borrow()")
            rows.append(f"floats, ints, bools = space.rows({words}, {flags}, {frame.size})")
            code.line("give_back(space)")
        self.lane_bytes.append(8 * words + flags)

    def invoke(self, op: Operation) -> None:
        call, code, lanes = op.attrs.get("target", op), self.code, self.frame.lanes
        [body] = call.blocks
        if call not in self.callees:
            self.callees[call] = self.module.fresh("call_")
            caller = self.code, self.slots, self.frame
            self.function(self.callees[call], body, body.parameters)
            self.code, self.slots, self.frame = caller
            self.stragglers(call, body.parameters)
        arguments, spread = [], []
        for value, parameter in zip(op.inputs, body.parameters, strict=True):
            if parameter in self.varying and value not in self.varying:
                spread.append(Value(op, value.type))
                arguments.append(f"fill({self.buffer(spread[-1])}, {self.operand(value)})")
            else:
                arguments.append(self.name(value))
        depth = "depth + 1" if op.type == "Recurse" else "depth"
        rest = f"{depth}, {listed(arguments)}, {listed([*map(self.allocate, op.outputs)])}"
        if op.type == "Recurse":
            cause = self.module.refer(too_deep(op), "cause")
            code.line(f"if depth >= {MAX_DEPTH}: {lanes}.bail_where(True, {cause})")
        alone = self.stragglers(call, body.parameters)
        with code.under(f"if {lanes}.alive:"):
            code.line(f"if {lanes}.tile.due(): {lanes}.breathe()")
            with code.under(f"if {lanes}.alive <= {FEW} and {alone}.ready():"):
                code.line(f"{alone}.finish({lanes}.fork(), {rest})")
            with code.under("else:"):
                code.line(f"{self.callees[call]}({lanes}.fork(), {rest})")
        for value in spread:
            self.slots.free(self.frame.slots.pop(value))

    def stragglers(self, op: Operation, parameters: list[Value]) -> str:
        name = f"stragglers_{self.variable(op.blocks[0])[1:]}"  # type: ignore[arg-type]
        self.module.namespace.setdefault(name, Stragglers(op, parameters, self.varying))
        return name

    # Scopes

    @contextmanager
    def forked(self, lanes: str) -> Iterator[None]:
        """Go on with the same arrays, under other `Lanes`."""
        frame, name = self.frame, self.module.fresh("fork")
        self.code.line(f"{name} = {lanes}")
        outer = frame.lanes, frame.magnitudes
        frame.lanes, frame.magnitudes = name, frame.magnitudes.copy()
        yield
        frame.lanes, frame.magnitudes = outer

    def scope(self, op: Operation) -> None:
        [body], outputs = op.blocks, listed([*map(self.allocate, op.outputs)])
        with self.forked(f"{self.frame.lanes}.open({self.module.refer(op, 'op')}, {outputs})"):
            self.block(body, self.captures[body])
            for output, result in zip(op.outputs, body.results or (), strict=False):
                target, values = self.name(output), self.operand(result)
                self.code.line(f"{self.frame.lanes}.scatter({target}, {values})")
        self.release(v for v in body.results or () if v.block is body)

    def leave(self, scope: Operation, results: Sequence[Value]) -> None:
        arguments = f"{self.module.refer(scope, 'op')}, {listed([*map(self.operand, results)])}"
        self.code.line(f"{self.frame.lanes}.leave({arguments})")

    # Branches

    def steps(self, op: Operation, going_on: str) -> Iterator[tuple[str | None, Block]]:
        """Write the tests of a ladder, each under `going_on`, and yield each arm with its test."""
        last = {value: at for at, block in enumerate(op.blocks) for value in self.captures[block]}
        own: dict[int, list[Value]] = {}
        for value, at in last.items():
            if value.block and value.block.op is op:
                own.setdefault(at, []).append(value)
        yield self.name(op.inputs[0]), op.blocks[0]
        for at in range(1, len(op.blocks) - 1, 2):
            test, arm = op.blocks[at : at + 2]
            with self.code.under(f"if {going_on}:"):
                self.block(test, last)
                if test.results is None:
                    return
                yield self.name(test.results[0]), arm
            self.release(v for v in test.results if v.block is test and v not in last)
            self.release(own.get(at, []) + own.get(at + 1, []))
        with self.code.under(f"if {going_on}:"):
            yield None, op.blocks[-1]
        self.release(own.get(len(op.blocks) - 1, []))

    def uniform_ladder(self, op: Operation) -> None:
        """All lanes take the same arm, so it is an ordinary `if`."""
        code, frame, undecided = self.code, self.frame, self.module.fresh("open")
        for output in op.outputs:
            if output in self.varying:
                self.allocate(output)
            else:
                code.line(f"{self.define(output)} = {self.name(undefined(output.kind))}")
        code.line(f"{undecided} = True")
        before = frame.magnitudes
        for test, arm in self.steps(op, undecided) if self.rebound(before) else ():
            tested, frame.magnitudes = frame.magnitudes, frame.magnitudes.copy()
            with code.under(f"if {test or True}:"):
                code.line(f"{undecided} = False")
                self.block(arm, self.captures[arm])
                for output, result in zip(op.outputs, arm.results or (), strict=False):
                    if output in self.varying:
                        code.line(f"{self.name(output)}[...] = {self.operand(result)}")
                    else:
                        code.line(f"{self.name(output)} = {self.name(result)}")
            self.release(v for v in arm.results or () if v.block is arm)
            frame.magnitudes = tested
        frame.magnitudes = before

    def rebound(self, magnitudes: dict[Value, str]) -> bool:
        self.frame.magnitudes = magnitudes.copy()
        return True

    def ladder(self, op: Operation) -> None:
        """Each arm runs on the lanes that take it, and writes its results among the outputs."""
        code, defaults = self.code, [self.default(op, at) for at in range(len(op.outputs))]
        for output, default in zip(op.outputs, defaults, strict=True):
            name = self.allocate(output)
            if default:
                code.line(f"{name}[...] = {self.operand(default)}")
        with self.forked(f"{self.frame.lanes}.fork()"):
            rest = self.frame.lanes
            for test, arm in self.steps(op, f"{rest}.alive"):
                writes = [
                    (self.name(output), result)
                    for output, result, default in zip(
                        op.outputs, arm.results or (), defaults, strict=False
                    )
                    if not is_undefined(result) and _identity(result) != _identity(default)
                ]
                if arm.operations or writes:
                    self.arm(arm, rest, test, writes)
                elif test:
                    code.line(f"{rest}.skip({test})")

    def default(self, op: Operation, at: int) -> Value | None:
        """What to fill an output with beforehand: the commonest result that is known by then."""
        results = [arm.results[at] for arm in arms(op) if arm.results]
        known = [v for v in results if not (v.block and v.block.op is op or is_undefined(v))]
        if not known:
            return next(filter(is_undefined, results), None)
        votes = Counter(map(_identity, known))
        return max(reversed(known), key=lambda value: votes[_identity(value)])

    def arm(self, arm: Block, rest: str, test: str | None, writes: list[tuple[str, Value]]) -> None:
        code, outer, frame = self.code, self.frame, self.new_frame()
        read = {v for op in arm.operations for v in self.captures.reads(op)}
        read.update(result for _, result in writes)
        gathered = [v for v in self.captures[arm] if v in self.varying and v in read]
        # Running in place wastes work on other arms' lanes, and packing costs for each of its own.
        cost = self.costs[arm] + _SCATTER * len(writes)
        packing = _INDEX + _GATHER * len(gathered) + _SCATTER * len(writes)
        share = round(max(0.6, cost / (cost + packing)), 2)
        split = f"split({test}, {share})" if test else f"remainder({share})"
        with code.under(f"if {frame.lanes} := {rest}.{split}:"), self.inside(frame):
            code.line(f"{frame.size} = {frame.lanes}.size")
            code.later(frame.prologue)
            for value in gathered:
                name = frame.names[value] = f"{self.variable(value)}_{frame.number}"
                buffer = self.buffer(value)
                code.line(f"{name} = {frame.lanes}.gather({outer.names[value]}, {buffer})")
                if value in outer.magnitudes:
                    frame.magnitudes[value] = outer.magnitudes[value]
            self.block(arm)
            for target, result in writes:
                code.line(f"{frame.lanes}.scatter({target}, {self.operand(result)})")

    # Loops

    def loop(self, op: Operation, unread: Collection[Value]) -> None:
        """Lanes save their outputs as they finish, and idle until the arrays are next packed."""
        [body], code, frame = op.blocks, self.code, self.new_frame()
        last, lanes = self.last_reads(body), frame.lanes
        invariants = list(self.captures[body])
        carried = [v for v in [*body.parameters, *invariants] if v in self.varying and v in last]
        cost = round(self.costs[body], 1)
        go = self.name(op.inputs[0])
        code.line(f"{lanes} = Loop({self.frame.lanes}, {go}, {cost}, {len(carried)})")
        code.line(f"{frame.size} = {lanes}.size")
        outputs = {at: output for at, output in enumerate(op.outputs) if output not in unread}
        targets = {at: self.first_output(op, at, frame) for at in outputs}
        first = dict(zip(body.parameters, op.inputs, strict=True))
        sources = [self.operand(first.get(value, value)) for value in carried]
        for parameter, value in first.items():
            if parameter not in self.varying:
                code.line(f"{self.define(parameter)} = {self.name(value)}")

        with code.under(f"if {frame.size}:"), self.inside(frame):
            # These rows stay with the loop, because its variables swap them around.
            held = [self.slots.take(value.kind) for value in carried]
            for value, slot, source in zip(carried, held, sources, strict=True):
                name = frame.names[value] = f"{self.variable(value)}_{frame.number}"
                code.line(f"{name} = {lanes}.load({source}, {frame.cut(slot, value.kind)})")
            spares = self.place_state(body, last)
            for parameter, spare in spares.items():
                held.append(self.slots.take(parameter.kind))
                code.line(f"{spare} = {frame.cut(held[-1], parameter.kind)}")
            code.later(frame.prologue)
            with code.under(f"while {lanes}.alive:"):
                self.hand_over(op, [*body.parameters, *invariants], targets)
                with code.under(f"if {lanes}.should_pack():"):
                    names = [*map(self.name, carried)]
                    code.line(f"{listed(names)} = {lanes}.pack({', '.join(names)})")
                    code.line(f"{frame.size} = {lanes}.size")
                    for spare in spares.values():
                        code.line(f"{spare} = {spare}[:{frame.size}]")
                    code.later(frame.prologue)
                self.block(body)
                if body.results:
                    self.save(op, body.results, targets)
                    self.advance(body, body.results, spares)
            for slot in held:
                self.slots.free(slot)

    def first_output(self, op: Operation, at: int, loop: Frame) -> str:
        """Give an output its value for the lanes that take no turn."""
        output, first = op.outputs[at], op.inputs[at]
        if output not in self.varying:
            self.code.line(f"{self.define(output)} = {self.name(first)}")
        else:
            name, skipped = self.allocate(output), f"{loop.size} != {self.frame.size}"
            self.code.line(f"if {skipped}: {name}[...] = {self.operand(first)}")
        return self.name(output)

    def place_state(self, body: Block, last: dict[Value, int]) -> dict[Value, str]:
        """Have the next state computed over the old where that is dead, and else into a spare."""
        spares, homes = {}, self.frame.homes
        position = {op: at for at, op in enumerate(body.operations)}
        for parameter, result in zip(body.parameters, body.results or (), strict=False):
            if parameter not in self.frame.names or result is parameter:
                continue
            fresh = result in self.varying and result.op in position and result not in homes
            if fresh and last[parameter] < position[result.op] + overwrites_safely(result.op):
                homes[result] = self.name(parameter)
                continue
            spares[parameter] = self.module.fresh("spare")
            if fresh:
                homes[result] = spares[parameter]
        return spares

    def hand_over(self, op: Operation, parameters: list[Value], targets: dict[int, str]) -> None:
        """Let the last few lanes finish in scalar code."""
        alone, lanes = self.stragglers(op, parameters), self.frame.lanes
        known = self.frame.names
        arguments = [
            self.name(v) if v in known or v not in self.varying else "None" for v in parameters
        ]
        arrays = [
            targets.get(at, "None") if output in self.varying else "None"
            for at, output in enumerate(op.outputs)
        ]
        with self.code.under(f"if {lanes}.alive <= {FEW} and {alone}.ready():"):
            rest = f"{listed(arguments)}, {listed(arrays)}"
            self.code.line(f"state = {alone}.finish({lanes}, depth, {rest})")
            for at, target in targets.items():
                if op.outputs[at] not in self.varying:
                    self.code.line(f"{target} = state[{at}]")
            self.code.line("break")

    def save(self, op: Operation, results: list[Value], targets: dict[int, str]) -> None:
        """Write the outputs of the lanes that stop at this turn."""
        code, lanes, go = self.code, self.frame.lanes, self.name(results[0])
        if results[0] in self.varying:
            with code.under(f"if (done := {lanes}.finished({go})) is not None:"):
                for at, target in targets.items():
                    items = "[done]" if results[at] in self.varying else ""
                    code.line(f"{target}[{lanes}.homes] = {self.operand(results[at])}{items}")
            return
        with code.under(f"if not {go}:"):
            for at, target in targets.items():
                if op.outputs[at] in self.varying:
                    code.line(f"{lanes}.scatter({target}, {self.operand(results[at])})")
                else:
                    code.line(f"{target} = {self.name(results[at])}")
            code.line("break")

    def advance(self, body: Block, results: list[Value], spares: dict[Value, str]) -> None:
        """Make the results the next turn's parameters, all at once."""
        targets, sources = [], []
        for parameter, result in zip(body.parameters, results, strict=True):
            if spare := spares.get(parameter):
                if self.frame.homes.get(result) != spare:
                    self.code.line(f"{spare}[...] = {self.operand(result)}")
                targets += [self.name(parameter), spare]
                sources += [spare, self.name(parameter)]
            elif parameter not in self.varying and result is not parameter:
                targets.append(self.name(parameter))
                sources.append(self.name(result))
        self.code.assign(targets, sources)


def _identity(value: Value | None) -> object:
    """Equal for values that are certainly the same."""
    if not isinstance(value, Constant):
        return value
    return id(value.value) if value.kind is Kind.OBJECT else repr(value.value)
