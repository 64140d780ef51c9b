"""Cut a graph into stages, so that lanes which part ways are packed together again.

Within a stage, a group of lanes stays in registers and branches are masks. Between stages, lanes
wait in queues with the values that they still need. A cut is made at a loop whose lanes leave at
different turns, and at an arm that is too costly to run for just some lanes of a vector.

    a                      entry:  a; if t: go to 1; go to 2
    while t: b      ->     1:      while t and most lanes run: b; if t: go to 1; go to 2
    c                      2:      c; return

Stages share the graph's operations and never change them. They add these:

Exit    with a `Stage` as its target: lanes join that queue, and the inputs are its parameters.
While   with a `Stage` as `attrs["target"]`: lanes that are still running may join that queue.
Exit    with no target: the inputs are the program's results.
"""

from collections.abc import Sequence
from itertools import accumulate, takewhile

from autograph_runtime.engines.llvm.costs import work
from autograph_runtime.ir import Block, Constant, Graph, Operation, Value
from autograph_runtime.ir import opcodes as o
from autograph_runtime.ir.analysis.flow import arms, tests
from autograph_runtime.ir.analysis.uniformity import varying_values
from autograph_runtime.ir.analysis.uses import operations

# In the instructions of `costs`: the work that justifies a queue, and each column of it.
_QUEUE_WORK, _COLUMN_WORK = 40, 16
_GATHERS_VANISH = 150  # work in a turn
_MOST_COLUMNS = 600  # bounds both code and memory


class Stage:
    def __init__(self, graph: Graph, parameters: Sequence[Value] = ()) -> None:
        self.parameters = list(parameters)
        self.body = Block(graph, None, "root")
        self.columns: dict[Value, None] = {}  # what a lane in its queue has with it
        self.shared: dict[Value, None] = {}  # the inputs that it reads and all lanes share
        self.successors: dict[Stage, None] = {}
        self.turn_work = 0  # if it begins each turn of a loop that spans several stages


class Stages:
    """The stages of a graph, in program order."""

    def __init__(self, graph: Graph) -> None:
        self.graph = graph
        self.all: list[Stage] = []
        self._after_scope: dict[Operation, Stage] = {}
        self._varying = varying_values(graph)
        self._waiting = _values_waiting(graph)
        self._columns_left = _MOST_COLUMNS
        self._cuts: set[Operation | Block] = set()
        self._choose_cuts(graph.root)
        end = self._place(graph.root.operations, self._open(Stage(graph)))
        if graph.root.results is not None:
            end.append(Operation(o.Exit, graph.root.results, None, attrs={"target": None}))
        self._find_columns()

    def destination(self, op: Operation) -> Stage | None:
        """The stage that `op` sends lanes to, if it does."""
        target = op.attrs.get("target")
        return target if target is None or type(target) is Stage else self._after_scope.get(target)

    # Where to cut

    def _choose_cuts(self, block: Block) -> bool:
        """Mark the operations to take apart, and the arms that begin a stage."""
        for op in block.operations:
            if op.type not in (o.Cond, o.While, o.Scope):
                continue
            inner = arms(op) if op.type is o.Cond else op.blocks
            cuts = [self._choose_cuts(block) for block in inner]
            if op.type is o.Cond and not self._varying.isdisjoint(tests(op)):
                for arm in inner:
                    head = takewhile(lambda op: op not in self._cuts, arm.operations)
                    if self._pays(op, work(head) // 2):
                        self._cuts |= {op, arm}
            if any(cuts) or (self._gains_by_packing(op) and self._pays(op, 2 * work([op]))):
                self._cuts.add(op)
        return not self._cuts.isdisjoint(block.operations)

    def _gains_by_packing(self, loop: Operation) -> bool:
        """Packing mixes lanes that are at different turns, so a table would need gathering."""
        if loop.type is not o.While or loop.blocks[0].parameters[0] not in self._varying:
            return False
        ops = loop.blocks[0].operations
        scans = any(op.type is o.Lookup and op.inputs[1] not in self._varying for op in ops)
        return not scans or work(ops) > _GATHERS_VANISH

    def _pays(self, op: Operation, saving: int) -> bool:
        columns = self._waiting[op] + len(op.outputs)
        if saving < _QUEUE_WORK + _COLUMN_WORK * columns or columns > self._columns_left:
            return False
        self._columns_left -= columns
        return True

    # Cutting

    def _open(self, stage: Stage) -> list[Operation]:
        self.all.append(stage)
        return stage.body.operations

    def _place(self, ops: Sequence[Operation], into: list[Operation]) -> list[Operation]:
        """Append `ops` to a list. Return the list where the code after them belongs."""
        for op in ops:
            if op not in self._cuts:
                into.append(op)
                continue
            after = Stage(self.graph, op.outputs)
            if op.type is o.Cond:
                self._cut_cond(op, into, after)
            elif op.type is o.While:
                self._cut_loop(op, into, after)
            else:
                self._after_scope[op] = after
                self._place_block(op.blocks[0], into, after)
            into = self._open(after)
        return into

    def _place_block(self, block: Block, into: list[Operation], after: Stage) -> None:
        end = self._place(block.operations, into)
        if block.results is not None:
            end.append(_go(after, block.results))

    def _cut_cond(self, op: Operation, into: list[Operation], after: Stage) -> None:
        cond = Operation(o.Cond, op.inputs, None)
        cond.outputs, cond.blocks = op.outputs, list(op.blocks)
        for at, block in enumerate(op.blocks):
            if block in self._cuts or not self._cuts.isdisjoint(block.operations):
                cond.blocks[at] = arm = Block(self.graph, cond, block.role)
                ops = arm.operations
                if block in self._cuts:
                    ops.append(_go(own := Stage(self.graph), []))
                    ops = self._open(own)
                self._place_block(block, ops, after)
        into.append(cond)
        if any(arm.results is not None for arm in arms(cond)):
            into.append(_go(after, op.outputs))

    def _cut_loop(self, op: Operation, into: list[Operation], after: Stage) -> None:
        [body] = op.blocks
        head = Stage(self.graph, body.parameters)
        into += self._turn_or_leave(op.inputs, head, after)
        ops = self._open(head)
        if self._cuts.isdisjoint(body.operations):
            state = [Constant(True), *body.parameters[1:]]
            loop = Operation(o.While, state, None, attrs={"target": head})
            loop.outputs, loop.blocks = op.outputs, op.blocks
            ops += [loop, _go(after, op.outputs)]
        else:
            head.turn_work = work(body.operations)
            end = self._place(body.operations, ops)
            if body.results is not None:
                end += self._turn_or_leave(body.results, head, after)

    def _turn_or_leave(self, state: list[Value], head: Stage, after: Stage) -> list[Operation]:
        cond = Operation(o.Cond, state[:1], None)
        cond.blocks = [Block(self.graph, cond, role) for role in ("then", "else")]
        for block, stage in zip(cond.blocks, (head, after), strict=True):
            block.operations.append(_go(stage, state))
        return [cond]

    # What the queues hold

    def _find_columns(self) -> None:
        jumps: dict[Stage, list[tuple[Operation, Stage]]] = {}
        local: dict[Stage, set[Value]] = {}
        shared = {value for value in self.graph.inputs if value.op.attrs["mode"] != "varying"}

        def need(stage: Stage, values: Sequence[Value]) -> None:
            for value in values:
                if value in shared:
                    stage.shared[value] = None
                elif not isinstance(value, Constant) and value not in local[stage]:
                    stage.columns[value] = None

        for stage in self.all:
            ops = operations(stage.body)
            blocks = [block for op in ops for block in op.blocks]
            made = {v for op in ops for v in op.outputs} | {v for b in blocks for v in b.parameters}
            local[stage] = made.difference(stage.parameters)
            jumps[stage] = [(op, to) for op in ops if (to := self.destination(op))]
            stage.successors = {to: None for _, to in jumps[stage]}
            exits = {op for op, _ in jumps[stage] if op.type is o.Exit}
            need(stage, [value for op in ops if op not in exits for value in op.inputs])
            need(stage, [value for block in blocks for value in block.results or ()])
        total = -1
        while total < (total := sum(len(stage.columns) for stage in self.all)):
            for stage in reversed(self.all):
                for op, to in jumps[stage]:
                    given = dict(zip(to.parameters, op.inputs, strict=True))
                    need(stage, [given.get(value, value) for value in to.columns])


def _go(stage: Stage, values: Sequence[Value]) -> Operation:
    return Operation(o.Exit, values, None, attrs={"target": stage})


def _values_waiting(graph: Graph) -> dict[Operation, int]:
    """For each operation, about how many values made before it are read by it or later."""
    ops = operations(graph.root)
    born: dict[Value, int] = {}
    last_read: dict[Value, int] = {}
    for at, op in enumerate(ops):
        if op.attrs.get("mode", "varying") == "varying":
            born |= dict.fromkeys(op.outputs, at)
        last_read |= dict.fromkeys(op.inputs, at)
        if op.block and op is op.block.operations[-1]:
            last_read |= dict.fromkeys(op.block.results or (), at)
    changes = [0] * (len(ops) + 1)
    for value, at in born.items():
        changes[at + 1] += 1
        changes[max(at, last_read.get(value, at)) + 1] -= 1
    return dict(zip(ops, accumulate(changes), strict=False))
