"""NumPy's functions, as one element sees them: on scalars, small arrays and rows."""

from autograph.staging.libraries.numpy import (
    functions,
    joining,
    linalg,
    lookups,
    reductions,
    ufuncs,
)

TYPES = ufuncs.TYPES
OVERLOADS = (
    functions.OVERLOADS
    | joining.OVERLOADS
    | linalg.OVERLOADS
    | lookups.OVERLOADS
    | reductions.OVERLOADS
)
