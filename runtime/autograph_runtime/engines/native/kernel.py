"""The module for a graph: a function for each stage, and `run`, which takes a tile through them."""

from autograph_runtime.engines.llvm.assembly import Function, word
from autograph_runtime.engines.native import requests
from autograph_runtime.engines.native.entry import write_entry
from autograph_runtime.engines.native.host import Host
from autograph_runtime.engines.native.stage_writer import StageWriter
from autograph_runtime.engines.native.stages import Stage
from autograph_runtime.engines.native.state import Field, RunState


def write_kernel(host: Host) -> None:
    """Fill `host.module`, which Python enters by its function `entry`."""
    writers = {stage: StageWriter(host, stage, at) for at, stage in enumerate(host.stages.all)}
    first, *queued = writers.values()
    first.write_first()
    for writer in queued:
        writer.write_queued()
    write_entry(host, _write_run(host, writers), first.group.size)


def _write_run(host: Host, writers: dict[Stage, StageWriter]) -> str:
    """For each batch, run the earliest stage that has lanes waiting until none has."""
    f = Function(host.module, "@run", "void", ["ptr"])
    state, (first, *queued), batch = RunState(f), writers, host.offsets.batch
    state.set(Field.STACK, f.cast("ptrtoint", f.local(word(0)), "i64"))
    for queue in host.offsets.queues.values():
        state.set(queue.length, word(0))
    labels, end, lanes = {}, f.label(), state.get(Field.SIZE)
    with requests.without_gil(f):
        with f.counting(word(0), lanes, batch) as start:
            if host.has_memory:
                state.set(Field.SCRATCH, state.get(Field.SCRATCH_START))
            stop = f.intrinsic("i64", "smin.i64", f.binary("add", start, batch), lanes)
            f.call("void", writers[first].function.name, state.address, start, stop)
            f.branch(requests.has_raised(f), end)
            for stage in queued:
                labels[stage] = f.label()
                f.enter(labels[stage])
                waiting = state.get(length := host.offsets.queues[stage].length)
                with f.when(f.binary("icmp ne", waiting, 0)):
                    state.set(length, word(0))
                    f.call("void", writers[stage].function.name, state.address, word(0), waiting)
                    f.branch(requests.has_raised(f), end)
                    if earlier := [to for to in stage.successors if to in labels]:
                        f.jump(labels[min(earlier, key=queued.index)])
        f.enter(end)
    f.leave()
    return f.name
