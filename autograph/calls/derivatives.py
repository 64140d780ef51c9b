"""What a call of `f.derivative(...)` does differently from any other."""

from typing import Any

import numpy as np
from autograph_runtime.execute.forms import map_leaves

from autograph.calls.call import Call
from autograph.conventions import Conventions, Dimensions
from autograph.staging.derivatives.jacobians import Differentiated


def conventions_for(derivative: Differentiated, given: Conventions) -> Conventions:
    """The function's own, but for its results. Rows stay rows where a signature can say so."""
    if not given.signature:
        return Conventions(excluded=given.excluded)
    names = [
        name
        for at, name in enumerate(derivative.signature.parameters)
        if given.excluded.isdisjoint((at, name))
    ]
    cores, outputs = dict(zip(names, given.inputs, strict=False)), list[Dimensions]([()])
    is_one = isinstance(derivative.wrt, str)
    is_flat = is_one or (len(derivative.names) > 1 and not derivative.with_value)
    if is_flat and len(given.outputs) == 1 and cores.keys() >= {*derivative.names}:
        [core] = given.outputs
        outputs = [core] * derivative.with_value + [cores[n] + core for n in derivative.names]
    signature = "->".join(
        ",".join(f"({','.join(core)})" for core in side) for side in (given.inputs, outputs)
    )
    return Conventions(excluded=given.excluded, signature=signature)


def on_scalars(call: Call) -> Any:
    """There is no original function to call, so a call without arrays runs as one element."""

    def item(leaf: Any) -> Any:
        if np.ma.is_masked(leaf):
            return np.ma.masked
        return leaf if np.ndim(leaf) else leaf.item()

    return map_leaves(item, call.evaluate([]))
