"""Loops. Lanes save their outputs as they finish, and idle until the arrays are next packed."""

from autograph_runtime.engines.numpy.codegen.generator import Generator
from autograph_runtime.engines.numpy.codegen.operations import overwrites_safely
from autograph_runtime.engines.numpy.codegen.stragglers import FEW, Stragglers
from autograph_runtime.engines.numpy.codegen.writer import listed
from autograph_runtime.engines.numpy.loop import Loop
from autograph_runtime.ir import Operation, Value


def write_loop(g: Generator, op: Operation) -> None:
    _LoopWriter(g, op).write()


class _LoopWriter:
    def __init__(self, g: Generator, op: Operation) -> None:
        self.g, self.op, self.code = g, op, g.code
        [self.body] = op.blocks
        self.bound = g.new_bindings()
        self.last = g.captures.last_reads(self.body)
        self.parameters = [*self.body.parameters, *g.captures[self.body]]
        self.carried = [v for v in self.parameters if v in g.varying and v in self.last]
        self.outputs = {at: v for at, v in enumerate(op.outputs) if v not in g.unread}
        self.targets: dict[int, str] = {}  # the outputs' variables
        self.spares: dict[Value, str] = {}  # second buffers, for state that cannot be overwritten

    def write(self) -> None:
        g, code, bound = self.g, self.code, self.bound
        sources = self.enter()
        with code.under(f"if {bound.size}:"), g.inside(bound):
            # These rows stay with the loop throughout, because its variables swap them around.
            held = [g.pool.take(value.kind) for value in self.carried]
            for value, buffer, source in zip(self.carried, held, sources, strict=True):
                load = f"{bound.lanes}.load({source}, {bound.cut(buffer, value.kind)})"
                code.line(f"{g.redefine(value)} = {load}")
            self.place_state()
            for parameter, spare in self.spares.items():
                held.append(g.pool.take(parameter.kind))
                code.line(f"{spare} = {bound.cut(held[-1], parameter.kind)}")
            code.later(bound.prologue)
            with code.under(f"while {bound.lanes}.alive:"):
                self.hand_over()
                self.pack()
                g.block(self.body)
                if self.body.results:
                    self.save(self.body.results)
                    self.advance(self.body.results)
            for buffer in held:
                g.pool.free(buffer)

    def enter(self) -> list[str]:
        """Find the lanes that take a turn. Return what the carried arrays start from."""
        g, op, bound = self.g, self.op, self.bound
        sizes = str(round(g.costs[self.body], 1)), str(len(self.carried))
        loop = g.call(Loop, g.bound.lanes, g.name(op.inputs[0]), *sizes)
        self.code.line(f"{bound.lanes} = {loop}")
        self.code.line(f"{bound.size} = {bound.lanes}.size")
        for at, output in self.outputs.items():  # for the lanes that take none
            if output in g.varying:
                fill = f"{g.allocate(output)}[...] = {g.operand(op.inputs[at])}"
                self.code.line(f"if {bound.size} != {g.bound.size}: {fill}")
            else:
                self.code.line(f"{g.define(output)} = {g.name(op.inputs[at])}")
            self.targets[at] = g.name(output)
        first = dict(zip(self.body.parameters, op.inputs, strict=True))
        for parameter, value in first.items():
            if parameter not in g.varying:
                self.code.line(f"{g.define(parameter)} = {g.name(value)}")
        return [g.operand(first.get(value, value)) for value in self.carried]

    def place_state(self) -> None:
        """Have the next state computed over the old where that is dead, and else into a spare."""
        g, body, homes = self.g, self.body, self.bound.homes
        position = {op: at for at, op in enumerate(body.operations)}
        for parameter, result in zip(body.parameters, body.results or (), strict=False):
            if parameter not in self.bound.names or result is parameter:
                continue
            fresh = result in g.varying and result.op in position and result not in homes
            if fresh and self.last[parameter] < position[result.op] + overwrites_safely(result.op):
                homes[result] = g.name(parameter)
                continue
            self.spares[parameter] = g.module.fresh("spare")
            if fresh:
                homes[result] = self.spares[parameter]

    def hand_over(self) -> None:
        """Let the last few lanes finish in scalar code."""
        g, lanes = self.g, self.bound.lanes
        stragglers = g.module.refer(Stragglers(self.op, self.parameters, g.varying), "stragglers")
        arguments = [
            g.name(v) if v in self.bound.names or v not in g.varying else "None"
            for v in self.parameters
        ]
        arrays = [
            self.targets.get(at, "None") if output in g.varying else "None"
            for at, output in enumerate(self.op.outputs)
        ]
        with self.code.under(f"if {lanes}.alive <= {FEW} and {stragglers}.ready():"):
            rest = f"{listed(arguments)}, {listed(arrays)}"
            self.code.line(f"state = {stragglers}.finish({lanes}, memory, depth, {rest})")
            for at, output in self.outputs.items():
                if output not in g.varying:
                    self.code.line(f"{self.targets[at]} = state[{at}]")
            self.code.line("break")

    def pack(self) -> None:
        code, bound, names = self.code, self.bound, [*map(self.g.name, self.carried)]
        with code.under(f"if {bound.lanes}.should_pack():"):
            code.line(f"{listed(names)} = {bound.lanes}.pack({', '.join(names)})")
            code.line(f"{bound.size} = {bound.lanes}.size")
            for spare in self.spares.values():
                code.line(f"{spare} = {spare}[:{bound.size}]")
            code.later(bound.prologue)

    def save(self, results: list[Value]) -> None:
        """Write the outputs of the lanes that stop at this turn."""
        g, code, lanes, go = self.g, self.code, self.bound.lanes, self.g.name(results[0])
        if results[0] in g.varying:
            with code.under(f"if (done := {lanes}.finished({go})) is not None:"):
                for at, target in self.targets.items():
                    items = "[done]" if results[at] in g.varying else ""
                    code.line(f"{target}[{lanes}.homes] = {g.operand(results[at])}{items}")
            return
        with code.under(f"if not {go}:"):
            for at, target in self.targets.items():
                if self.outputs[at] in g.varying:
                    code.line(f"{lanes}.scatter({target}, {g.operand(results[at])})")
                else:
                    code.line(f"{target} = {g.name(results[at])}")
            code.line("break")

    def advance(self, results: list[Value]) -> None:
        """Make the results the next turn's parameters, all at once."""
        g, targets, sources = self.g, [], []
        for parameter, result in zip(self.body.parameters, results, strict=True):
            if spare := self.spares.get(parameter):
                if self.bound.homes.get(result) != spare:
                    self.code.line(f"{spare}[...] = {g.operand(result)}")
                targets += [g.name(parameter), spare]
                sources += [spare, g.name(parameter)]
            elif parameter not in g.varying and result is not parameter:
                targets.append(g.name(parameter))
                sources.append(g.name(result))
        self.code.assign(targets, sources)
