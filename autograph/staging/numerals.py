"""`int(text)`: one digit with no call, and a long numeral as a wide int."""

import math
from functools import partial, reduce
from typing import Any

from autograph_runtime.trace import logic, memory
from autograph_runtime.trace.branches import bail_where, cond
from autograph_runtime.trace.hints import Overflows
from autograph_runtime.trace.signals import current_source, is_ours
from autograph_runtime.trace.tracer import current
from autograph_runtime.trace.values import Compound
from autograph_runtime.trace.wide import arithmetic
from autograph_runtime.trace.wide.words import within

from autograph.prelude.text import parsing
from autograph.staging import calls, text
from autograph.staging.protocol import Overload


def read_int(in_one_word: Overload, string: Any, /, *args: Any, **kwargs: Any) -> Any:
    if not args and [*kwargs] == ["base"]:
        args, kwargs = (kwargs["base"],), {}
    otherwise, (base, *extra) = partial(in_one_word, string, *args, **kwargs), args or (10,)
    if type(string) is not Compound or extra or kwargs or type(base) is not int:
        return otherwise()
    if text.is_character(string) and 10 <= base <= 36:
        digit = memory.minus(text.code(string, 0), ord("0"))
        return cond(logic.both(digit >= 0, digit <= 9), lambda: digit, otherwise)
    tracer = current()
    is_in_prelude = tracer.path.calls and is_ours(tracer.path.calls[-1].function)
    if not 2 <= base <= 36 or is_in_prelude or not tracer.policy.replays:
        return otherwise()
    size, hint = int(62 / math.log2(base)), Overflows(current_source(), "int()")
    is_long = text.length(string) > size
    if tracer.provides_for(hint):
        return cond(is_long, partial(_wide, string, base, size, otherwise), otherwise)
    bail_where(is_long, "int is given a long numeral", [hint])
    return otherwise()


def _wide(string: Any, base: int, size: int, otherwise: Any) -> Any:
    """From runs of `size` digits, each of which fits in a word."""
    sign, *runs = calls.call(parsing.in_runs, string, base, size)

    def combined() -> Any:
        values = (within(run, 0, base**size - 1) for run in runs)
        total = reduce(lambda a, b: arithmetic.add(arithmetic.multiply(a, base**size), b), values)
        return arithmetic.negated_where(sign >> 1, total)

    return cond(sign != 0, combined, otherwise)
