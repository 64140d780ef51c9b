from calls.support import no_replay, tiles, tiling, traces  # noqa: F401
