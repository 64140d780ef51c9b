"""Arrow: arrays and tables in, one array out. Several results are a struct."""

from collections.abc import Sequence
from typing import Any

from autograph_runtime.execute.columns import Column

from autograph.containers.arrow.arguments import column
from autograph.containers.arrow.results import to_arrow
from autograph.containers.columns import Data, check_length, skipping_gaps
from autograph.containers.protocol import ColumnFunction
from autograph.containers.results import as_one_column, typed


def apply(function: ColumnFunction, arrays: Sequence[Any]) -> Any:
    if len(lengths := {len(array) for array in arrays} - {1}) > 1:
        raise ValueError(f"the Arrow arrays differ in length: {sorted(lengths)}")
    check_length(function, columns := samples(function, arrays), length := max(lengths, default=1))
    return to_arrow(typed(as_one_column(function.evaluate(columns, typed=True), length)))


def samples(function: ColumnFunction, arrays: Sequence[Any]) -> list[Data]:
    return skipping_gaps(function, [a if isinstance(a, Column) else column(a) for a in arrays])
