"""Arrow: arrays and tables in, one array out. Several results are a struct."""

from collections.abc import Sequence
from typing import Any

from autograph.containers.arrow.arguments import column
from autograph.containers.arrow.results import to_arrow
from autograph.containers.columns import Data, skipping_gaps
from autograph.containers.protocol import ColumnFunction
from autograph.containers.results import as_one_column, typed


def apply(function: ColumnFunction, arrays: Sequence[Any]) -> Any:
    if len(lengths := {len(array) for array in arrays} - {1}) > 1:
        raise ValueError(f"the Arrow arrays differ in length: {sorted(lengths)}")
    result = function.evaluate(samples(function, arrays), typed=True)
    return to_arrow(typed(as_one_column(result, max(lengths, default=1))))


def samples(function: ColumnFunction, arrays: Sequence[Any]) -> list[Data]:
    return skipping_gaps(function, [column(array) for array in arrays])
