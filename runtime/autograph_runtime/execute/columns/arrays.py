"""Chooses the column for an ndarray."""

import numpy as np

from autograph_runtime.execute.columns.base import Column
from autograph_runtime.execute.columns.compounds import as_compounds
from autograph_runtime.execute.columns.numbers import Scalars, number_layout
from autograph_runtime.execute.columns.objects import Objects
from autograph_runtime.execute.value_types import VALUE_TYPES


def as_column(array: np.ndarray | Column) -> Column:
    if isinstance(array, Column):
        return array
    if layout := number_layout(array):
        return Scalars(array, layout)
    for cls, value_type in VALUE_TYPES.items():
        if array.dtype.char in value_type.dtypes and not issubclass(cls, np.generic):
            if (column := as_compounds(cls, array)) is not None:
                return column
    return Objects(array)
