"""Cut a graph into stages, so that lanes which part ways are packed together again.

Within a stage, a group of lanes stays in registers and branches are masks. Between stages, lanes
wait in queues with the values that they still need. A cut is made at a loop whose lanes leave at
different turns, at an arm that is too costly to run for just some lanes of a vector, and before a
call-out, which Python then serves for the whole queue. Long code is cut too, since LLVM's time
grows faster than the length of a function.

    a                      entry:  a; if t: go to 1; go to 2
    while t: b      ->     1:      while t and most lanes run: b; if t: go to 1; go to 2
    c                      2:      c; return

Queues cost more than a short loop. So the first stage of a small graph is the whole of it, with
detours: lanes stay in order, and join the queue of a loop or an arm only if few of them take it.

Stages share the graph's operations and never change them. They add these:

Exit    with a `Stage` as its target: lanes join that queue, and the inputs are its parameters.
While   with a `Stage` as `attrs["target"]`: lanes that are still running may join that queue.
Exit    with no target: the inputs are the program's results.
"""

from collections.abc import Sequence
from itertools import accumulate, takewhile

from autograph_runtime.engines.llvm.costs import Estimates, own_size
from autograph_runtime.engines.llvm.forms import form_of
from autograph_runtime.ir import Block, Constant, Graph, Operation, Value
from autograph_runtime.ir import opcodes as o
from autograph_runtime.ir.analysis.flow import arms, tests
from autograph_runtime.ir.analysis.uniformity import varying_values
from autograph_runtime.ir.analysis.uses import operations

# In the instructions of `costs`: the work that justifies a queue, and each column of it.
_QUEUE_WORK, _COLUMN_WORK = 40, 16
_GATHERS_VANISH = 150  # work in a turn
_LONGEST = 1000  # code in a stage
_MOST_TWICE = 300  # code that may be compiled both whole and cut
_MOST_COLUMNS = 600  # for the sake of packing. It bounds both code and memory


class Stage:
    def __init__(self, graph: Graph, parameters: Sequence[Value] = ()) -> None:
        self.parameters = list(parameters)
        self.body = Block(graph, None, "root")
        self.columns: dict[Value, None] = {}  # what a lane in its queue has with it
        self.shared: dict[Value, None] = {}  # the inputs that it reads and all lanes share
        self.departures: dict[Operation, Stage | None] = {}  # None is for the results
        self.detours: dict[Block, Stage] = {}  # arms that lanes may take in a queue
        self.successors: dict[Stage, None] = {}
        self.turn_work = 0  # if it begins each turn of a loop that spans several stages
        self.call_out: Operation | None = None  # its first operation, if Python runs that


def _calls_out(op: Operation) -> bool:
    return not form_of(op) if op.primitive else op.type in (o.External, o.Decode, o.Encode)


class Stages:
    """The stages of a graph, in program order. Unless it `packs`, no cut is made for that sake,
    and several stages share each of the `functions`. Only those in `queued` then have a queue.
    """

    def __init__(self, graph: Graph, estimates: Estimates, packs: bool) -> None:
        self.graph, self._estimates = graph, estimates
        self.size = estimates.size(graph.root.operations)
        self.all: list[Stage] = []
        self._after_scope: dict[Operation, Stage] = {}
        self._varying = varying_values(graph) if packs else set()
        self._waiting = _values_waiting(graph) if packs else {}
        self._columns_left = _MOST_COLUMNS
        self._firsts: set[Operation | Block] = set()  # each begins a stage
        self._broken: set[Operation | Block] = set()  # each spans stages
        self._heads: dict[Operation, Stage] = {}  # of the loops that are one stage each
        self._arms: dict[Block, Stage] = {}
        self._choose_cuts(graph.root)
        end = self._place(graph.root.operations, self._open(Stage(graph)))
        if graph.root.results is not None:
            end.append(_go(None, graph.root.results))
        self._find_columns()
        is_plain = not any(stage.call_out or stage.turn_work for stage in self.all)
        if (self._heads or self._arms) and is_plain and self.size <= _MOST_TWICE:
            self.all[0] = self._whole()
        self.functions = [[stage] for stage in self.all] if packs else self._fill_functions()
        self.queued = self.all[1:] if packs else self._find_queued()

    def are_crowded(self) -> bool:
        """Whether moving values between queues would be most of the code, as in deep nesting."""
        return sum(len(stage.columns) for stage in self.queued) > 2 * _MOST_COLUMNS + self.size // 2

    # Where to cut. These return how much code stays in the stage that they start in.

    def _choose_cuts(self, block: Block) -> int:
        runs = [0]
        for op in block.operations:
            if op.type in (o.Cond, o.While, o.Scope):
                code = self._choose_within(op)
            else:
                code = 0 if op.type is o.Subgraph else own_size(op)
            if _calls_out(op) or 0 < runs[-1] > _LONGEST - code:
                self._firsts.add(op)
                runs.append(0)
            runs[-1] += code
            if op in self._broken:
                runs.append(0)
        if len(runs) > 1:
            self._broken.add(block)
        return runs[0]

    def _choose_within(self, op: Operation) -> int:
        runs, work = [0], self._estimates.work
        diverges = op.type is o.Cond and not self._varying.isdisjoint(tests(op))
        diverges &= self._estimates.flat_steps(op) is None
        for block in op.blocks:
            code = self._choose_cuts(block) + 2 + len(op.outputs)
            if block.role == "test" and runs[-1] + code > _LONGEST:
                self._firsts.add(block)
                runs.append(0)
            elif block.role != "test" and diverges:
                head = takewhile(self._is_whole, block.operations)
                if self._pays(op, work(head) // 2):
                    self._firsts.add(block)
                    code = 8
            runs[-1] += code
        if not all(map(self._is_whole, op.blocks)) or (
            self._gains_by_packing(op) and self._pays(op, 2 * work([op]))
        ):
            self._broken.add(op)
        return runs[0]

    def _is_whole(self, part: Operation | Block) -> bool:
        return part not in self._broken and part not in self._firsts

    def _gains_by_packing(self, loop: Operation) -> bool:
        """Packing mixes lanes that are at different turns, so a table would need gathering."""
        if loop.type is not o.While or loop.blocks[0].parameters[0] not in self._varying:
            return False
        ops = loop.blocks[0].operations
        scans = any(op.type is o.Lookup and op.inputs[1] not in self._varying for op in ops)
        return not scans or self._estimates.work(ops) > _GATHERS_VANISH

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

    def _fresh(self, into: list[Operation]) -> list[Operation]:
        """The start of a queued stage that lanes go on to from here, unless they are at one."""
        if not into and len(self.all) > 1 and into is self.all[-1].body.operations:
            return into
        into.append(_go(stage := Stage(self.graph), []))
        return self._open(stage)

    def _place(self, ops: Sequence[Operation], into: list[Operation]) -> list[Operation]:
        """Append `ops` to a list. Return the list where the code after them belongs."""
        for op in ops:
            if op in self._firsts:
                into = self._fresh(into)
                self.all[-1].call_out = op if _calls_out(op) else None
            if op not in self._broken:
                into += [op] * (op.type is not o.Subgraph)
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
        """At a test that is cut, the rest of the ladder becomes a new one inside an `else`."""
        cond, blocks = Operation(o.Cond, op.inputs, None), list[Block]()

        def close() -> None:
            cond.blocks, cond.outputs = blocks, op.outputs
            into.append(cond)
            if any(arm.results is not None for arm in arms(cond)):
                into.append(_go(after, op.outputs))

        for block in op.blocks:
            if self._is_whole(block):
                blocks.append(block)
                continue
            arm = Block(self.graph, cond, "else" if block.role == "test" else block.role)
            blocks.append(arm)
            ops = self._fresh(arm.operations) if block in self._firsts else arm.operations
            if block.role != "test":
                if block in self._firsts:
                    self._arms[block] = self.all[-1]
                self._place_block(block, ops, after)
                continue
            close()
            into = self._place(block.operations, ops)
            if block.results is None:
                return
            cond, blocks = Operation(o.Cond, block.results, None), []
        close()

    def _cut_loop(self, op: Operation, into: list[Operation], after: Stage) -> None:
        [body] = op.blocks
        head = Stage(self.graph, body.parameters)
        into += self._turn_or_leave(op.inputs, head, after)
        ops = self._open(head)
        if body not in self._broken:
            state = [Constant(True), *body.parameters[1:]]
            loop = Operation(o.While, state, None, attrs={"target": head})
            loop.outputs, loop.blocks = op.outputs, op.blocks
            self._heads[op] = head
            ops += [loop, _go(after, op.outputs)]
        else:
            head.turn_work = self._estimates.turn_work(body)
            end = self._place(body.operations, ops)
            if body.results is not None:
                end += self._turn_or_leave(body.results, head, after)

    def _turn_or_leave(self, state: list[Value], head: Stage, after: Stage) -> list[Operation]:
        cond = Operation(o.Cond, state[:1], None)
        cond.blocks = [Block(self.graph, cond, role) for role in ("then", "else")]
        for block, stage in zip(cond.blocks, (head, after), strict=True):
            block.operations.append(_go(stage, state))
        return [cond]

    def _whole(self) -> Stage:
        root, whole = self.graph.root, Stage(self.graph)
        whole.body.operations += root.operations
        whole.departures.update(self._heads)
        if root.results is not None:
            whole.body.operations.append(finish := _go(None, root.results))
            whole.departures[finish] = None
        whole.detours = self._arms
        whole.successors = dict.fromkeys([*self._heads.values(), *self._arms.values()])
        whole.shared = {value: None for stage in self.all for value in stage.shared}
        return whole

    # Scalar code

    def _fill_functions(self) -> list[list[Stage]]:
        functions: list[list[Stage]] = []
        room = 0
        for stage in self.all:
            code = self._estimates.size(stage.body.operations) + len(stage.columns)
            if code > room or not functions:
                functions.append([])
                room = 2 * _LONGEST
            functions[-1].append(stage)
            room -= code
        return functions

    def _find_queued(self) -> list[Stage]:
        called = {
            to
            for function in self.functions
            for to in {to for stage in function for to in stage.successors}.difference(function)
        }
        return [stage for stage in self.all if stage.call_out or stage in called]

    # What the queues hold

    def _find_departures(self, stage: Stage, ops: list[Operation]) -> None:
        for op in ops:
            if "target" not in op.attrs:
                continue
            target = op.attrs["target"]
            if target is None or type(target) is Stage or target in self._after_scope:
                stage.departures[op] = self._after_scope.get(target, target)
        stage.successors = {to: None for to in stage.departures.values() if to}

    def _find_columns(self) -> None:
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
            self._find_departures(stage, ops)
            blocks = [block for op in ops for block in op.blocks]
            made = {v for op in ops for v in op.outputs} | {v for b in blocks for v in b.parameters}
            local[stage] = made.difference(stage.parameters)
            exits = {op for op, to in stage.departures.items() if to and op.type is o.Exit}
            need(stage, [value for op in ops if op not in exits for value in op.inputs])
            need(stage, [value for block in blocks for value in block.results or ()])
        total = -1
        while total < (total := sum(len(stage.columns) for stage in self.all)):
            for stage in reversed(self.all):
                for op, to in stage.departures.items():
                    if to:
                        given = dict(zip(to.parameters, op.inputs, strict=True))
                        need(stage, [given.get(value, value) for value in to.columns])


def _go(stage: Stage | None, values: Sequence[Value]) -> Operation:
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
