"""Work out what is known in advance: constant operands, identities, and decided control flow.

    x * 1             ->  x
    y if t else False ->  t & y
    if True: a        ->  a

Only exact rules apply. `x * 0.0` and `x + 0.0` stay, for the sake of NaN and -0.0.
"""

from contextlib import suppress

from autograph_runtime.ir import Block, Constant, Graph, Kind, Operation, Value, opcodes
from autograph_runtime.ir.analysis.constants import identity, is_undefined, known, undefined
from autograph_runtime.ir.analysis.flow import arms
from autograph_runtime.ir.causes import Stop
from autograph_runtime.ir.primitives.evaluate import evaluate
from autograph_runtime.transforms.edit import substitute
from autograph_runtime.transforms.rewriter import Replacement, Rewriter


def fold_constants(graph: Graph) -> None:
    results = graph.root.results
    _Folder().run(graph)
    if results is not None and graph.root.results is None:
        graph.root.results = [undefined(value.kind) for value in results]


def _is_among(number: float, numbers: tuple[float, ...]) -> bool:
    """Here 0 is not 0.0, nor that -0.0."""
    return number in numbers and repr(number) in map(repr, numbers)


class _Folder(Rewriter):
    def __init__(self) -> None:
        super().__init__()
        self.ended: set[Block] = set()  # no lane gets any further in these
        self.exited: set[Operation] = set()  # scopes that an Exit has been seen to leave

    def rebuild(self, block: Block) -> None:
        super().rebuild(block)
        if block in self.ended:
            block.results = None

    def add(self, op: Operation) -> None:
        if self.block not in self.ended:
            super().add(op)

    def rewrite(self, op: Operation) -> Replacement:
        if op.primitive:
            value = self.primitive(op)
            return [value] if value else None
        if op.type.bails:
            return self.bail(op)
        match op.type:
            case opcodes.Select:
                value = self.select(*op.inputs)
                return [value] if value else None
            case opcodes.Lookup:
                table, index = map(known, op.inputs)
                if table is not None and index is not None and 0 <= index < len(table):
                    return [Constant(table.item(index))]
            case opcodes.Load if (data := op.inputs[0].op).type is opcodes.Data:
                if data.inputs[0].kind is op.outputs[0].kind:
                    return [self.emit(opcodes.Lookup, data.inputs[0], op.inputs[1])]
            case opcodes.Exit:
                self.exited.add(op.attrs["target"])
                self.ended.add(self.block)
            case opcodes.Cond:
                return self.cond(op)
            case opcodes.While:
                return self.loop(op)
            case opcodes.Scope:
                if op not in self.exited:
                    return self.unwrap(op, op.blocks[0])
        return None

    # Values

    def primitive(self, op: Operation) -> Value | None:
        if len(op.inputs) > 2:
            return None
        a, b = op.inputs[0], op.inputs[-1]
        if type(a) is Constant:
            if type(b) is Constant:
                with suppress(Stop):
                    return Constant(evaluate(op, *map(known, op.inputs)))
                return None
            if op.type.commutative:
                op.inputs = [a, b] = [b, a]
        if type(b) is Constant:
            if _is_among(b.value, op.type.unit):
                return a
            if _is_among(b.value, op.type.zero):
                return Constant(b.value)
            if (
                op.type is opcodes.NotEqual
                and b.value == 0
                and a.op.type in (opcodes.ToInt, opcodes.ToFloat)
            ):
                return a.op.inputs[0] if a.op.inputs[0].kind is Kind.BOOL else None
        elif op.type is opcodes.Not and a.op.type is opcodes.Not:
            return a.op.inputs[0]
        elif op.type in (opcodes.And, opcodes.Or) and a is b:
            return a
        if a.op.type is opcodes.Select and (a is b or type(b) is Constant):
            return self.choice_of_constants(op, *a.op.inputs)
        return None

    def choice_of_constants(self, op: Operation, test: Value, *options: Value) -> Value | None:
        """`(2 if t else 3) * 10` is `20 if t else 30`."""
        if any(known(option) is None for option in options):
            return None
        try:
            yes, no = (
                Constant(evaluate(op, *(known(o if v is op.inputs[0] else v) for v in op.inputs)))
                for o in options
            )
        except Stop:
            return None
        return self.select(test, yes, no) or self.emit(opcodes.Select, test, yes, no)

    def select(self, test: Value, yes: Value, no: Value) -> Value | None:
        if type(test) is Constant:
            return yes if test.value else no
        if is_undefined(no) or identity(yes) == identity(no) and not is_undefined(yes):
            return yes
        if is_undefined(yes):
            return no
        if test.op.type is opcodes.Not:
            return self.reselect(test.op.inputs[0], no, yes)
        if yes.op.type is opcodes.Select and yes.op.inputs[0] is test:
            return self.reselect(test, yes.op.inputs[1], no)
        if no.op.type is opcodes.Select and no.op.inputs[0] is test:
            return self.reselect(test, yes, no.op.inputs[2])
        match True if yes is test else known(yes), False if no is test else known(no):
            case True, False:
                return test
            case False, True:
                return self.emit(opcodes.Not, test)
            case True, _:
                return self.emit(opcodes.Or, test, no)
            case _, False:
                return self.emit(opcodes.And, test, yes)
            case False, _:
                return self.emit(opcodes.And, self.emit(opcodes.Not, test), no)
            case _, True:
                return self.emit(opcodes.Or, self.emit(opcodes.Not, test), yes)
        if test.op.type in (opcodes.Less, opcodes.Greater) and yes.kind is test.op.inputs[0].kind:
            lesser, greater = map(
                identity, test.op.inputs[:: 1 if test.op.type is opcodes.Less else -1]
            )
            if (identity(yes), identity(no)) in ((greater, lesser), (lesser, greater)):
                return self.emit(opcodes.Max if identity(yes) == greater else opcodes.Min, no, yes)
        if known(yes) == 1 and repr(known(no)) in ("0", "0.0"):
            return self.emit(opcodes.ToInt if yes.kind is Kind.INT else opcodes.ToFloat, test)
        return None

    def reselect(self, test: Value, yes: Value, no: Value) -> Value:
        return self.select(test, yes, no) or self.emit(opcodes.Select, test, yes, no)

    # Control flow

    def bail(self, op: Operation) -> Replacement:
        if op.inputs and type(test := op.inputs[0]) is Constant:
            if test.value == (op.type is opcodes.Assert):
                return []
            op.type, op.inputs = opcodes.Raise if op.type is opcodes.Assert else op.type, []
        if not op.inputs:
            self.ended.add(self.block)
        return None

    def unwrap(self, op: Operation, block: Block) -> Replacement:
        """Replace `op` by one of its blocks."""
        results = self.inline(block)
        if results is None:
            self.ended.add(self.block)
            return [undefined(value.kind) for value in op.outputs]
        return results

    def descend(self, op: Operation) -> None:
        for at, block in enumerate(op.blocks):
            self.rebuild(block)
            if block.role == "test" and (not block.results or known(block.results[0])):
                # No lane gets past this test, so it becomes the last arm.
                if block.results:
                    self.rebuild(arm := op.blocks[at + 1])
                    outer, self.block = self.block, block
                    block.results, self.block = self.inline(arm), outer
                block.role, op.blocks = "else", op.blocks[: at + 1]
                return

    def cond(self, op: Operation) -> Replacement:
        at = 0
        while (test := known(op.inputs[0])) is not None:
            if test or len(op.blocks) == at + 2:
                return self.unwrap(op, op.blocks[at if test else at + 1])
            op.inputs, at = list(self.inline(op.blocks[at + 1]) or ()), at + 2
        op.blocks = op.blocks[at:]
        self.drop_untaken_arms(op)
        rows = [arm.results for arm in arms(op) if arm.results is not None]
        if not rows:
            self.ended.add(self.block)
        for output, *column in zip(op.outputs, *rows, strict=True) if rows else ():
            given = [value for value in column if not is_undefined(value)] or column
            outside = not (given[0].block and given[0].block.op is op)
            if outside and len(set(map(identity, given))) == 1:
                self.replaced[output] = given[0]
        return None

    def drop_untaken_arms(self, op: Operation) -> None:
        kept = [op.blocks[0]]
        for test, arm in zip(op.blocks[1:-1:2], op.blocks[2:-1:2], strict=True):
            if test.operations or not test.results or known(test.results[0]) is None:
                kept += [test, arm]
            # Otherwise the test is False: a true one would have ended the ladder.
        op.blocks = [*kept, op.blocks[-1]]

    def loop(self, op: Operation) -> Replacement:
        if known(op.inputs[0]) is False:
            return op.inputs
        [body], steady = op.blocks, {}
        if op.outputs:
            self.replaced[op.outputs[0]] = Constant(False)
        state = zip(body.parameters, op.inputs, body.results or (), op.outputs, strict=False)
        for parameter, first, following, output in list(state)[1:]:
            same = identity(following) == identity(first) and not is_undefined(first)
            if following is parameter or same:
                steady[parameter] = self.replaced[output] = first
        if steady:
            substitute(body, steady)
        return None
