"""The definition of every operation. Those on numbers come from the table of primitives.

Memory is the tile's arena: 8-byte words, of which an address is an index. A word holds an int64 or
a float64, and is loaded as the kind that was stored. No address is ever unsafe to use.
"""

from autograph_runtime.ir.causes import Cause
from autograph_runtime.ir.definition import Opcode
from autograph_runtime.ir.primitives.table import *  # noqa: F403

# Values

Placeholder = Opcode("Placeholder", attributes={"mode": str, "label": object}, declares=True)
"""An input: "varying", "uniform" (one number for all lanes) or a "table" (one flat array)."""

Const = Opcode("Const")
"""The operation of a `Constant`. It stands in no block and is visible everywhere."""

Identity = Opcode("Identity", pure=True, total=True, continuous=True)
"""Its input."""

Select = Opcode("Select", pure=True, total=True, continuous=True, cost=1.2)
"""`inputs[1] if inputs[0] else inputs[2]`, for any kind."""

Lookup = Opcode("Lookup", pure=True, total=True, cost=0.8)
"""`inputs[0][inputs[1]]`, where the first input is a table. Any index is safe to read."""

Search = Opcode("Search", attributes={"side": str}, pure=True, total=True, cost=15.0)
"""`bisect_left` or `bisect_right` in a sorted table of the key's kind. Arbitrary for NaN."""

External = Opcode(
    "External",
    attributes={
        "function": object,
        "label": str,
        "types": tuple,
        "on_arrays": bool,
        "tables": tuple,
        "cost": (int, float),
        "continuous": bool,
    },
    pure=True,
    calls_python=True,
    cost=100.0,
)
"""`function(*inputs)`: Python without effects, for the lanes that reach it. See `external`.

It is called for each lane, or if `on_arrays` with an array of lanes for each input; the inputs at
the positions `tables` are then passed whole. It returns its one output, or a tuple of them. A lane
bails if the call raises or an output is not of its `type`. An operation without `checks` cannot
fail. `cost` and `continuous` are as in `Opcode`.
"""

# Derivatives. A transform replaces these before any engine sees them.

_MARKS = {"attributes": {"level": int, "direction": int, "careful": bool}, "continuous": True}

Seed = Opcode("Seed", signature="f>f", derivative=(lambda d, r, a: d,), **_MARKS)
"""Its input, whose tangent at this `level` is 1 in `direction`, if given, and otherwise 0.

Unless it is `careful`, a lane that does not depend on it may get NaN for a tangent in place of 0.
"""

Tangent = Opcode("Tangent", signature="f>f", **_MARKS)
"""The derivative of its input by the Seed of the same `level` and `direction`."""

Chain = Opcode("Chain", signature="f(ff)*>f", continuous=True)
"""(value, x, p, y, q, ...): `value`, with `p * dx + q * dy + ...` for a tangent."""

# Control flow

Cond = Opcode("Cond", steers=True, cost=2.0)
"""A flat ladder. `inputs[0]` is the first test, and `blocks` are then, test, then, ..., else.

A test block has one result, and its values are visible to all later blocks. The outputs are the
results of the arm that is taken.
"""

While = Opcode("While", steers=True, repeats=True, diverts=True)
"""`inputs` are the first state, and the block maps its `parameters` to the next state.

A lane takes a turn while item 0 of its state is true. The outputs are the last state.
"""

Scope = Opcode("Scope", steers=True)
"""Runs its block. The outputs are the block's results, or the inputs of an `Exit`."""

Exit = Opcode("Exit", attributes={"target": object}, steers=True, diverts=True)
"""Leaves the enclosing Scope `target`, from any depth short of a Call or Subgraph."""

Call = Opcode("Call", steers=True, repeats=True)
"""Runs its block with `inputs` as `parameters`. The outputs are the results."""

_CALLS = dict.fromkeys(["steers", "invokes", "diverts", "reads", "writes"], True)

Recurse = Opcode("Recurse", attributes={"target": object}, cost=100.0, **_CALLS)
"""Runs the block of the enclosing Call `target` again, on new inputs."""

Subgraph = Opcode("Subgraph", steers=True, declares=True)
"""Holds a block that reads only its `parameters` and constants, and runs only when invoked.

It stands anywhere in the root block. Its outputs, which nothing reads, give the results' kinds.
"""

Invoke = Opcode("Invoke", attributes={"target": object}, cost=100.0, **_CALLS)
"""Runs the block of the Subgraph `target` on its inputs. No chain of these is a cycle."""

_STOPS = {"attributes": {"cause": Cause, "error": object}, "bails": True, "diverts": True}

Assert = Opcode("Assert", **_STOPS)
"""Lanes whose input is false bail with `cause`. `error` makes what a hand-built graph raises."""

Raise = Opcode("Raise", **_STOPS)
"""Lanes whose input is true bail with `cause`; all lanes, if there is no input."""

Bail = Opcode("Bail", **_STOPS)
"""The same as Raise, where the reason is that the code could not be staged."""

# Memory

Allocate = Opcode("Allocate", signature="i>i", diverts=True, cost=5.0)
"""The address of `n` new words, not yet written. See `memory` for when a lane bails."""

Load = Opcode(
    "Load", signature="ii>n", attributes={"region": str}, total=True, reads=True, cost=2.0
)
"""The word at `address + i`. One that is not the lane's to read is arbitrary.

Operations that name different `region`s never touch the same word.
"""

_STORES = {"attributes": {"region": str}, "writes": True, "stores": True}

Store = Opcode("Store", signature="iin>", cost=4.0, **_STORES)
"""Writes `value` at `address + i`, for live lanes only."""

Copy = Opcode(
    "Copy", signature="iii>", attributes={"region": str}, reads=True, writes=True, cost=30.0
)
"""(to, from, n): moves `n` words, which may overlap. Nothing, unless `n` is positive."""

Fill = Opcode("Fill", signature="iin>", cost=30.0, **_STORES)
"""(address, n, value): writes `value` in `n` words. Nothing, unless `n` is positive."""

Find = Opcode("Find", signature="iii>i", total=True, reads=True, cost=30.0)
"""(address, n, value): the index of the first of `n` words that holds this int, or else `n`."""

Data = Opcode("Data", signature="n>i", pure=True, total=True)
"""The address of the words of a constant table, which are never written. The same for all lanes."""

Keep = Opcode("Keep", signature="ii>i", reads=True, cost=10.0)
"""(address, n): where these words, which are a result and no longer written, outlive the lane."""

Decode = Opcode("Decode", signature="ii>o", reads=True, calls_python=True, cost=100.0)
"""(address, n): the `str` of these code points, for an External operation or a result."""

Encode = Opcode("Encode", signature="o>ii", diverts=True, calls_python=True, cost=100.0)
"""The address and length of a new copy of a `str`'s code points. It allocates them."""
