"""What stands between a library's containers and a vectorized function."""

from collections.abc import Callable, Sequence
from typing import Any, Protocol

import numpy as np
from autograph_runtime.context import Options
from autograph_runtime.execute.layout import Layout

from autograph.conventions import Conventions, Dimensions

Label = Callable[[int], str]  # names a position in the caller's container


class Resident(Protocol):
    """A program for arrays on a GPU. Its outputs have `dtypes`, and are read by `layout`."""

    layout: Layout
    dtypes: Sequence[np.dtype[Any]]
    may_have_effects: bool

    def run(self, columns: Sequence[Any], outputs: Sequence[Any], size: int) -> np.ndarray | None:
        """The lanes that did not finish, or None if they are many."""


class ColumnFunction(Protocol):
    """A vectorized function whose plain arguments are bound. It takes one column for each array."""

    options: Options
    conventions: Conventions
    cores: Sequence[Dimensions]  # of each array: () unless a signature makes rows of it
    result_cores: Sequence[Dimensions]  # of each result, if any is a row

    @property
    def name(self) -> str: ...

    @property
    def function(self) -> Callable[..., Any]:
        """The original."""

    def evaluate(
        self, columns: Sequence[Any], label: Label | None = None, typed: bool = False
    ) -> Any:
        """An array of results, or the function's own tuple, dict or dataclass holding arrays.

        With `typed`, a column stands in for an array where it says more or costs less.
        """

    def declare(self, columns: Sequence[Any], typed: bool = False) -> Any:
        """The result that is to be expected for columns like these, with no element evaluated."""

    def predicts(self, columns: Sequence[Any]) -> bool:
        """Whether `declare` has seen every path by which an element can return."""

    def resident(self, columns: Sequence[Any]) -> Resident | None:
        """How to run on a GPU's arrays of the dtypes of these empty ones, if that can be done."""

    def shape(self, columns: Sequence[Any]) -> tuple[int, ...]:
        """The shape that these columns broadcast to."""

    def for_blocks(self, alone: bool) -> "ColumnFunction":
        """A copy that pickles, to be run later. Unless `alone`, others keep the cores busy."""


class Adapter(Protocol):
    """A module that turns one library's containers into columns, and results into containers."""

    def apply(self, function: ColumnFunction, arrays: Sequence[Any]) -> Any:
        """The function's result, in the library's own container."""

    def samples(self, function: ColumnFunction, arrays: Sequence[Any]) -> list[Any]:
        """Columns that trace as these arrays do. They may be empty."""
