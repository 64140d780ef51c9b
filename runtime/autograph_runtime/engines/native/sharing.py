"""Lets queues that are never in use together have the same columns, as registers are shared.

The earliest stage that has lanes waiting always runs next. So time can be told by the position of
the running stage, which only a loop ever sets back.
"""

from collections import defaultdict
from itertools import count

from autograph_runtime.engines.native.stages import Stage, Stages


def share_columns(stages: Stages, extra: int) -> dict[Stage, list[int]]:
    """Numbers for the columns of each queue, and for so many `extra` ones."""
    starting, ending = defaultdict(list), defaultdict(list)
    for stage, (first, last) in _lifetimes(stages).items():
        starting[first].append(stage)
        ending[last].append(stage)
    numbers, free, fresh = dict[Stage, list[int]](), list[int](), count()
    for time in range(len(stages.all)):
        for stage in starting[time]:
            wanted = range(extra + len(stage.columns))
            numbers[stage] = [free.pop() if free else next(fresh) for _ in wanted]
        for stage in ending[time]:
            free += numbers[stage]
    return numbers


def _lifetimes(stages: Stages) -> dict[Stage, tuple[int, int]]:
    """For each queue, the first and last times at which it may hold lanes."""
    position = {stage: at for at, stage in enumerate(stages.all)}
    function = {stage: at for at, together in enumerate(stages.functions) for stage in together}
    entered, filled = dict(position), dict(position)  # the earliest times
    back_from = [*range(len(position))]  # the last stage that leads back to each
    for stage, at in position.items():
        for to in stage.successors:
            filled[to] = min(filled[to], entered[stage])
            back_from[position[to]] = max(back_from[position[to]], at)
            if function[to] == function[stage] and not to.call_out:  # lanes jump straight there
                entered[to] = min(entered[to], entered[stage])
    loops = list[range]()  # for each position, the outermost loop around it, or itself alone
    while len(loops) < len(position):
        first = last = len(loops)
        while (further := max(back_from[first : last + 1])) > last:
            last = further
        loops += [range(first, last + 1)] * (last + 1 - first)
    return {s: (loops[filled[s]][0], loops[position[s]][-1]) for s in stages.queued}
