"""Move what follows an exit into the other arm, so that engines can pack the lanes that stay.

if t: exit a  ->  if t: exit a
rest              else: rest; exit its results
"""

from autograph_runtime.ir import Block, Graph, Operation, opcodes
from autograph_runtime.ir.analysis.costs import Costs
from autograph_runtime.ir.analysis.uses import operations
from autograph_runtime.transforms.edit import adopt, substitute

_COSTLY = 20.0  # in the nanoseconds of `costs`
_MOST_LEVELS = 8  # each level holds another copy of the live values


def nest_after_exits(graph: Graph) -> None:
    costs = Costs()
    for scope in operations(graph.root):
        if scope.type is not opcodes.Scope:
            continue
        [body] = scope.blocks
        stride, behind, places = max(_COSTLY, costs[body] / _MOST_LEVELS), 0.0, []
        for at, op in reversed([*enumerate(body.operations)]):
            if behind >= stride and (arm := _staying_arm(op)):
                places.append((at, arm))
                behind = 0.0
            behind += costs.of(op)
        if places and body.results is not None:
            adopt(body, Operation(opcodes.Exit, body.results, body, attrs={"target": scope}))
            body.results = None
        for at, arm in places:
            _nest(body, at, arm)


def _staying_arm(op: Operation) -> Block | None:
    if op.type is not opcodes.Cond or len(op.blocks) != 2:
        return None
    staying = [arm for arm in op.blocks if arm.results is not None]
    return staying[0] if len(staying) == 1 else None


def _nest(body: Block, at: int, arm: Block) -> None:
    cond = body.operations[at]
    for op in body.operations[at + 1 :]:
        adopt(arm, op)
    del body.operations[at + 1 :]
    results, arm.results = dict(zip(cond.outputs, arm.results or (), strict=True)), None
    cond.outputs = []
    if results:
        substitute(arm, results)
