"""The module for a graph: functions for its stages, and `run`, which takes a tile through them."""

from autograph_runtime.engines.llvm.assembly import Function, word
from autograph_runtime.engines.native import requests, schedule
from autograph_runtime.engines.native.entry import write_entry
from autograph_runtime.engines.native.host import Host
from autograph_runtime.engines.native.lane_writer import LaneWriter
from autograph_runtime.engines.native.stage_writer import StageWriter
from autograph_runtime.engines.native.stages import Stage
from autograph_runtime.engines.native.state import MOST_GIVEN_UP, Field, RunState
from autograph_runtime.engines.native.vector_writer import VectorWriter


def write_kernel(host: Host) -> None:
    """Fill `host.module`, which Python enters by its function `entry`."""
    writers: list[StageWriter] = [
        LaneWriter(host, stages, f"@stage{at}")
        if host.target.width == 1
        else VectorWriter(host, stages[0], f"@stage{at}")
        for at, stages in enumerate(host.stages.functions)
    ]
    for writer in writers:
        writer.write()
    run = _write_run(host, {stage: writer for writer in writers for stage in writer.stages})
    write_entry(host, run, writers[0].group.size)


def _write_run(host: Host, writers: dict[Stage, StageWriter]) -> str:
    """For each batch, run the earliest stage that has lanes waiting until none has."""
    f = Function(host.module, "@run", "void", ["ptr"])
    state, first, batch = RunState(f), host.stages.all[0], host.offsets.batch
    state.set(Field.STACK, f.cast("ptrtoint", f.local(word(0)), "i64"))
    for queue in host.offsets.queues.values():
        state.set(queue.length, word(0))
    labels, end, lanes = {}, f.label(), state.get(Field.SIZE)
    with requests.without_gil(f), schedule.each_claim(f, lanes, end) as (low, high):
        with f.counting(low, high, batch) as start:
            state.set(Field.SCRATCH, state.get(Field.SCRATCH_START))
            stop = f.intrinsic("i64", "smin.i64", f.binary("add", start, batch), high)
            writers[first].call(f, first, start, stop)
            f.branch(requests.has_raised(f), end)
            for stage, queue in host.offsets.queues.items():
                labels[stage] = f.label()
                f.enter(labels[stage])
                waiting = state.get(queue.length)
                with f.when(f.binary("icmp ne", waiting, 0)):
                    state.set(queue.length, word(0))
                    writers[stage].call(f, stage, word(0), waiting)
                    f.branch(requests.has_raised(f), end)
                    filled = {to for each in writers[stage].stages for to in each.successors}
                    if not filled.isdisjoint(labels):
                        f.jump(next(label for to, label in labels.items() if to in filled))
            with f.when(f.binary("icmp sgt", state.get(Field.GIVEN_UP), MOST_GIVEN_UP)):
                f.branch(requests.ask(f, requests.REPORT, word(0)), end)
    f.leave()
    return f.name
