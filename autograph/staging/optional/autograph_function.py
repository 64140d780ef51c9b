"""`@autograph` functions, which traced code may call."""

from autograph.function import Vectorized
from autograph.staging.types.functions import VectorizedFunctions

TYPES = [VectorizedFunctions(Vectorized)]
