"""Have a ladder that picks a row of constants give the row's number, and look the constants up.

if s: a, b = 1, 2     ->  row = 0 if s else 1 if t else 2
elif t: a, b = 3, 4       a, b = (1, 3, 5)[row], (2, 4, 6)[row]
else: a, b = 5, 6
"""

import numpy as np

from autograph_runtime.ir import Constant, Graph, Operation, Value, opcodes
from autograph_runtime.ir.analysis.flow import arms
from autograph_runtime.transforms.rewriter import Replacement, Rewriter

_FEWEST_ROWS, _FEWEST_COLUMNS = 3, 3


def tabulate_results(graph: Graph) -> None:
    _Tabulator().run(graph)


class _Tabulator(Rewriter):
    types = {opcodes.Cond}

    def rewrite(self, op: Operation) -> Replacement:
        rows = [arm.results for arm in arms(op) if arm.results]
        if len(rows) < _FEWEST_ROWS:
            return None
        columns = {
            output: [value.value for value in column]
            for output, *column in zip(op.outputs, *rows, strict=True)
            if all(type(value) is Constant for value in column)
        }
        if len(columns) < _FEWEST_COLUMNS:
            return None
        for number, results in enumerate(rows):
            results.append(Constant(number))
        op.outputs.append(row := Value(op, int))
        self.block.operations.append(op)
        tables = {v: np.fromiter(column, v.kind.dtype) for v, column in columns.items()}
        return [
            self.emit(opcodes.Lookup, Constant(tables[v], v.kind.python), row) if v in tables else v
            for v in op.outputs
        ]
