"""Turn an arm that only raises into a check, so that the other lanes need not branch.

if t: raise  ->  raise where t
else: a          a
"""

from autograph_runtime.ir import Block, Graph, Operation, opcodes
from autograph_runtime.transforms.rewriter import Replacement, Rewriter


def peel_raises(graph: Graph) -> None:
    _Peeler().run(graph)


def _only_raises(arm: Block) -> bool:
    ops = arm.operations
    return len(ops) == 1 and ops[0].type.bails and not ops[0].inputs


class _Peeler(Rewriter):
    types = {opcodes.Cond}

    def rewrite(self, op: Operation) -> Replacement:
        at = 0
        while _only_raises(op.blocks[at]) and op.blocks[at + 1].results is not None:
            [raising] = op.blocks[at].operations
            self.stop(raising.type, raising, op.inputs[0])
            results = self.inline(op.blocks[at + 1])
            if len(op.blocks) == at + 2:
                return results
            op.inputs, at = list(results or ()), at + 2
        op.blocks = op.blocks[at:]
        if not _only_raises(op.blocks[-1]) or op.blocks[-2].results is None:
            return None
        [raising], arm = op.blocks[-1].operations, op.blocks[-2]
        if len(op.blocks) == 2:
            self.stop(opcodes.Assert, raising, op.inputs[0])
            return self.inline(arm)
        if (last_test := op.blocks[-3]).results:
            outer, self.block = self.block, last_test
            self.stop(opcodes.Assert, raising, last_test.results[0])
            last_test.role, last_test.results = "else", self.inline(arm)
            op.blocks, self.block = op.blocks[:-2], outer
        return None
