"""Large modules, which are optimised only once they have run for long."""

import math

import numpy as np
import pytest
from autograph_runtime.engines.native import jit, tiers

from autograph import autograph

XS = np.linspace(0.1, 9, 3000)


def settle(x):
    while x > 0.5:
        x = math.log(1 + x) * math.cos(x / 9)
    return x


@pytest.fixture
def compilations(monkeypatch):
    """Whether each was optimised. Every module counts as large."""
    made, built_in = [], jit.built_in

    def recording(module, target, keep, optimise):
        made.append(optimise)
        return built_in(module, target, keep, optimise)

    monkeypatch.setattr(jit, "built_in", recording)
    monkeypatch.setattr(tiers, "_AT_ONCE", 0)
    return made


def native(f, **options):
    return autograph(f, engine="native", fallback="error", **options)


@pytest.mark.parametrize("threads", [1, 3])
def test_hot_code_is_optimised_once_and_gives_the_same_bits(
    compilations, width, given_up, threads, monkeypatch
):
    monkeypatch.setattr(tiers, "_LINE", math.inf)
    cold = native(settle)(XS)
    assert compilations == [False]
    np.testing.assert_allclose(cold, [*map(settle, XS.tolist())], rtol=1e-12)

    monkeypatch.setattr(tiers, "_LINE", 1e-15)
    monkeypatch.setattr("autograph_runtime.execute.sweep._forced_tile_size", 100)
    f = native(settle, threads=threads)
    assert {f(XS).tobytes() for _ in range(3)} == {cold.tobytes()}
    assert compilations == [False, False, True] and not given_up


@pytest.mark.parametrize("settings", [{"_LINE": math.inf}, {"_LINE": 0.0, "_LONGEST": 10}])
def test_cold_code_and_long_routines_stay_as_they_are(compilations, settings, monkeypatch):
    for name, value in settings.items():
        monkeypatch.setattr(tiers, name, value)
    f = native(settle)
    assert len({f(XS).tobytes() for _ in range(3)}) == 1 and compilations == [False]


def test_optimising_is_tried_again_after_an_interrupt(compilations, monkeypatch):
    def interrupted(*_, **__):
        raise KeyboardInterrupt

    monkeypatch.setattr(tiers, "_LINE", 1e-15)
    first = (f := native(settle))(XS[:8])
    with monkeypatch.context() as patch, pytest.raises(KeyboardInterrupt):
        patch.setattr(jit, "built_in", interrupted)
        f(XS[:8])
    assert f(XS[:8]).tobytes() == first.tobytes() and compilations == [False, True]


def test_the_sign_of_a_nan_does_not_show_the_tier(compilations, width, monkeypatch):
    def signs(a, b):
        return math.copysign(1.0, a - -b), math.copysign(1.0, -(a * b) + 1.0)

    values = [math.nan, -math.nan, math.inf, -math.inf, 0.0, -2.0]
    arguments = [grid.ravel() for grid in np.meshgrid(values, values)]
    monkeypatch.setattr(tiers, "_LINE", 1e-15)
    f = native(signs)
    np.testing.assert_array_equal(f(*arguments), f(*arguments))
    assert compilations == [False, True]
