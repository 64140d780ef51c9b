"""The elements of an argument, as the tracer, an engine and the original function get them."""

from autograph_runtime.execute.columns.arrays import as_column
from autograph_runtime.execute.columns.base import Column, Gathered, Same, Unfit
from autograph_runtime.execute.columns.compounds import Compounds
from autograph_runtime.execute.columns.gaps import Nullable, Skipped
from autograph_runtime.execute.columns.lists import Lists
from autograph_runtime.execute.columns.numbers import Vectors
from autograph_runtime.execute.columns.objects import MOST_CODES, Coded
from autograph_runtime.execute.columns.tables import Records, Table
from autograph_runtime.execute.columns.text import Text

__all__ = [
    "MOST_CODES",
    "Coded",
    "Column",
    "Compounds",
    "Gathered",
    "Lists",
    "Nullable",
    "Records",
    "Same",
    "Skipped",
    "Table",
    "Text",
    "Unfit",
    "Vectors",
    "as_column",
]
