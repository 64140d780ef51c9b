"""What the tests of calls and containers share."""

import subprocess
import sys
import textwrap

import numpy as np
import pytest
from autograph_runtime.execute import sweep

from autograph import Context, Options, get_global_context, set_global_context


@pytest.fixture(autouse=True)
def no_replay():
    """Replay hides faults, so a test has to ask for it with fallback="allow"."""
    before = get_global_context()
    set_global_context(Context(Options(engine="numpy", fallback="error")))
    yield
    set_global_context(before)


@pytest.fixture
def tiles(monkeypatch):
    """A function that sets the size of a tile."""
    return lambda size: monkeypatch.setattr(sweep, "_forced_tile_size", size)


@pytest.fixture(params=[(None, 1), (3, 1), (3, 3)], ids=["whole", "tiles", "threads"])
def tiling(request, tiles):
    size, threads = request.param
    tiles(size)
    set_global_context(Context(Options(engine="numpy", fallback="error", threads=threads)))


@pytest.fixture
def traces(monkeypatch):
    """A list that gains an item for each trace."""
    from autograph.staging import stage as staging

    made, stage = [], staging.stage
    monkeypatch.setattr(staging, "stage", lambda *a, **k: made.append(None) or stage(*a, **k))
    return made


def assert_array(got, expected, dtype):
    """Equal in dtype and in every value's repr, which tells 0 from 0.0 and -0.0."""
    assert type(got) is np.ndarray
    assert got.dtype == dtype
    assert repr(got.tolist()) == repr(np.array(expected, dtype).tolist())


def note_of(raised):
    return "\n".join(raised.value.__notes__)


def run_script(tmp_path, source, *flags):
    """Run `source` as a file in a fresh interpreter, and return what it printed."""
    script = tmp_path / "script.py"
    script.write_text(textwrap.dedent(source))
    command = [sys.executable, *flags, script]
    done = subprocess.run(command, capture_output=True, text=True, timeout=120, cwd=tmp_path)
    assert done.returncode == 0, done.stderr
    return done.stdout.strip()
