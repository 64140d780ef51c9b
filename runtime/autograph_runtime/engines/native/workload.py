"""Divides a call into tiles and threads, by how long the program's last run took.

The clock decides nothing else, and no result depends on the division.
"""

from autograph_runtime.engines.native.host import Host
from autograph_runtime.engines.native.state import WHOLE_GROUPS
from autograph_runtime.ir import Graph

FEW = 1 << 10  # lanes, which a mere estimate of their work does not split

# Seconds that are worth waking a thread for. Bulky tiles pass the GIL back and forth.
_THREAD, _BULKY_THREAD = 150e-6, 1.5e-3
_SHARE, _CALLING_SHARE = 1e-3, 6e-3  # and that are worth a further tile
_CLAIM = 25e-6  # or a further claim, in a schedule
_MOST_SHARES = 4  # tiles for each thread
_INSTRUCTION = 1e-11  # seconds for each lane of a vector, in an estimate of `costs`
_SCALAR = 8  # one lane alone takes so many times as long
_TILE = 1e-3  # estimated seconds
_SMALLEST_TILE, _LARGEST_TILE = 1 << 13, 1 << 20
_BULKY_TILE = 1 << 14
_TILE_WORDS = 1 << 20  # of results. An arena of this size is used again, so its pages fault once.


class Workload:
    """The lanes of a program that `is_bulky` hold objects or memory."""

    def __init__(self, graph: Graph, host: Host, is_bulky: bool) -> None:
        each = _INSTRUCTION * (_SCALAR if host.target.width == 1 else 1)
        work = 16 + host.estimates.work(graph.root.operations)
        in_python = host.estimates.work(call_out.op for call_out in host.call_outs)
        least = host.offsets.batch if host.call_outs else _SMALLEST_TILE
        most = _BULKY_TILE if is_bulky else _LARGEST_TILE
        self._longest = min(max(int(_TILE / (work * each)), least), most)
        self._needs_python = is_bulky or bool(host.call_outs)
        self._thread = _BULKY_THREAD if self._needs_python else _THREAD
        self._share = _CALLING_SHARE if host.call_outs else _SHARE
        # The seconds for a lane that other threads can run beside, and those that they cannot.
        self._free, self._held = max(work - in_python, 16) * each, 0.0
        self._is_timed = False
        self._fitting = most  # lanes whose results fit `_TILE_WORDS`

    def record_words(self, lanes: int, words: int) -> None:
        """Take in how much of the arena a run has added."""
        self._fitting = max(lanes * _TILE_WORDS // max(words, 1), 2 * FEW)

    def record(self, lanes: int, seconds: float, held: float) -> None:
        """Take in the time of a run, and the part of it that was spent holding the GIL."""
        if not (lanes and seconds):  # it came too late, or the clock is too coarse
            return
        # A brief run of few lanes is mostly fixed cost, so it only shows how light they are.
        is_telling = lanes > FEW or seconds > self._thread / 2
        if is_telling or (self._is_timed and seconds < self._free * lanes):
            self._free, self._held, self._is_timed = (seconds - held) / lanes, held / lanes, True

    def useful_threads(self, elements: int, threads: int) -> int:
        if elements <= FEW and not self._is_timed:
            return 1
        if self._held:  # more would only queue for the GIL
            threads = min(threads, int(1 + self._free / self._held))
        return max(1, min(threads, int(elements * self._free / self._thread)))

    def tile_size(self, elements: int, threads: int) -> int:
        if (threads := self.useful_threads(elements, threads)) == 1 and elements <= FEW:
            return max(elements, 1)
        each = -(-elements // (min(self._longest, self._fitting) * threads))
        if threads > 1 and self._is_timed:  # so that a thread which is late is left with less
            shares = int(elements * self._free / (threads * self._share))
            each = max(each, min(shares, _MOST_SHARES))
        return -(-elements // (each * threads))

    def least_claim(self, elements: int, threads: int) -> int | None:
        """The shortest run of lanes for a schedule, if the program can follow one."""
        if self._needs_python or elements < _MOST_SHARES * threads * WHOLE_GROUPS:
            return None
        return 1 + int(_CLAIM / self._free)
