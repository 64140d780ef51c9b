"""The context that calls run in."""

import os
from collections.abc import Callable
from concurrent.futures import Future, ThreadPoolExecutor

from autograph_runtime.execute.executable import Executable
from autograph_runtime.execute.options import Options
from autograph_runtime.execute.planner import Plan, make_plan


class Context:
    """Default options, a pool of threads, and the programs compiled for it."""

    def __init__(self, options: Options | None = None) -> None:
        if not isinstance(options, Options | None):
            raise TypeError(f"a Context takes an Options or None, not {type(options).__name__}")
        self.options = options or Options()
        self._pool: ThreadPoolExecutor | None = None
        self._pool_owner = self._pool_size = 0

    def program(self, executable: Executable, options: Options) -> Plan:
        """The program for a graph, compiled on first use and kept while both are alive."""
        # Filed under the graph, so that a long-lived context pins nothing that a program refers to.
        programs = executable.programs.get(self) or executable.programs.setdefault(self, {})
        key = options.engine, options.strict_math
        if key not in programs:
            programs[key] = make_plan(executable.graph, *key)
        return programs[key]

    def compiled(self, executable: Executable, options: Options) -> Plan | None:
        """The program for a graph, if `program` has been asked for it before."""
        programs = executable.programs.get(self)
        return programs.get((options.engine, options.strict_math)) if programs else None

    def submit(self, work: Callable[[], None], workers: int) -> Future[None]:
        """Run `work` in a pool of at least `workers` threads."""
        pool = self._pool
        # A forked child inherits the pool, but none of its threads.
        if pool is None or self._pool_owner != os.getpid() or self._pool_size < workers:
            pool = self._pool = ThreadPoolExecutor(workers, thread_name_prefix="autograph")
            self._pool_owner, self._pool_size = os.getpid(), workers
        return pool.submit(work)

    def __repr__(self) -> str:
        return f"Context({self.options!r})"


_global: dict[str, Context] = {}  # `setdefault` lets racing threads agree without a lock


def get_global_context() -> Context:
    """The context that calls run in, made on first use."""
    return _global.get("context") or _global.setdefault("context", Context())


def set_global_context(context: Context) -> None:
    """Run later calls, from every thread, in `context`."""
    if not isinstance(context, Context):
        raise TypeError(f"the global context must be a Context, not {type(context).__name__}")
    _global["context"] = context
