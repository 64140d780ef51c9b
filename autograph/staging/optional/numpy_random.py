"""NumPy's generators are shared by the elements, so their draws are replayed."""

import numpy as np

from autograph.staging.libraries.streams import SharedGenerators, refuse_shared
from autograph.staging.protocol import Overloads

_DRAWS = [
    draw
    for draw in vars(np.random).values()
    if type(getattr(draw, "__self__", None)) is np.random.RandomState
]

TYPES = [SharedGenerators(np.random.Generator, np.random.RandomState)]
OVERLOADS: Overloads = dict.fromkeys([*_DRAWS, np.random.default_rng], refuse_shared)
