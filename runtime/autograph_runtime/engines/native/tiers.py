"""Tiered compilation: a large module is optimised once it has run for as long as that takes.

Both tiers give the same bits, so the clock may decide.
"""

from threading import Lock

from autograph_runtime.engines.llvm.assembly import Module
from autograph_runtime.engines.llvm.target import Target
from autograph_runtime.engines.native import jit

_AT_ONCE = 8000  # lines, which are optimised from the start
_LONGEST = 30_000  # lines in one function: LLVM's time on more would be out of proportion
_LINE = 50e-6  # seconds that optimising takes


class Tiers:
    """`entry` is the best code so far for a module. It keeps `keep` alive."""

    def __init__(self, module: Module, target: Target, keep: object) -> None:
        lengths = [function.length for function in module.functions.values()]
        is_small = sum(lengths) <= _AT_ONCE
        self.entry = jit.built_in(module, target, keep, optimise=is_small)
        self.seconds = 0.0  # that it has run, which the caller counts
        self.waiting = None if is_small or max(lengths) > _LONGEST else module
        self._price, self._target, self._keep = _LINE * sum(lengths), target, keep
        self._compiling = Lock()

    def optimise_if_hot(self) -> None:
        """Meanwhile, other threads go on with the code that there is."""
        if self.seconds < self._price or not self._compiling.acquire(blocking=False):
            return
        try:
            if self.waiting:
                self.entry = jit.built_in(self.waiting, self._target, self._keep, optimise=True)
                self.waiting = None
        finally:
            self._compiling.release()
