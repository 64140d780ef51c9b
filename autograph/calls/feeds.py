"""The names under which containers still know coded columns."""

from typing import Any, NamedTuple

import numpy as np
from autograph_runtime.execute.columns import MOST_CODES

__all__ = ["MOST_CODES", "Categorical"]


class Categorical(NamedTuple):
    codes: np.ndarray
    categories: tuple[Any, ...]
