"""The examples do what they say."""

import runpy
from importlib.util import find_spec
from pathlib import Path

import numpy as np
import pytest

ROOT = Path(__file__).resolve().parents[2]


def example(name, *needs):
    for package in needs:
        pytest.importorskip(package)
    return runpy.run_path(str(ROOT / "examples" / f"{name}.py"))


def test_demo(capsys):
    example("demo")["main"](1000)
    assert "871 takes the most steps: 178" in capsys.readouterr().out


def test_tax():
    tax = example("tax", "pandas")
    for row in tax["main"](2000).itertuples():
        assert (row.tax, row.marginal_rate) == tax["tax_bill"](row.income, row.status, row.children)


def test_wet_bulb():
    if not find_spec("psychrolib"):  # the example has to be the first to import it
        pytest.skip("needs psychrolib")
    wet_bulb = example("wet_bulb", "xarray", "dask.array")
    original = np.vectorize(wet_bulb["wet_bulb"].__wrapped__)
    temperature, humidity = wet_bulb["weather"](4)
    expected = original(temperature.values[..., None], humidity.values, 101_325.0)
    np.testing.assert_allclose(wet_bulb["main"](4), expected, atol=1e-9)


def test_invoices(tmp_path):
    invoices, pd = example("invoices", "pandas", "pyarrow"), pytest.importorskip("pandas")
    invoices["made_up"](500).to_parquet(source := tmp_path / "in.parquet")
    invoices["main"](source, target := tmp_path / "out.parquet")
    expected = pd.read_parquet(source).apply(invoices["chase"].__wrapped__, axis=1)
    written = pd.read_parquet(target)
    assert [*written[["action", "owed", "due"]].itertuples(index=False)] == expected.tolist()
    assert written.action.nunique() > 4 and written.due.dtype.kind == "M"


def test_implied_volatility():
    found, truth = example("implied_volatility")["main"](1000)
    assert found.mask.nonzero()[0].tolist() == list(range(0, 1000, 100))
    assert abs(found - truth).max() < 1e-8


def test_barrier_option():
    barrier = example("barrier_option", "dask.array")
    price, error = barrier["main"](20_000, chunk=3_000)
    assert barrier["main"](20_000, chunk=20_000)[0] == pytest.approx(price, rel=1e-12)
    assert abs(price - barrier["approximate_price"]()) < 4 * error < 0.25


def test_fit(tmp_path):
    fit = example("fit", "scipy", "matplotlib")
    (exact, calls), (differenced, more_calls) = fit["main"](tmp_path / "fit.png", 100)
    np.testing.assert_allclose(exact, differenced, 1e-4)
    np.testing.assert_allclose(exact, fit["TRUTH"], 0.2)
    assert calls < more_calls / 2
    assert (tmp_path / "fit.png").read_bytes().startswith(b"\x89PNG")


def test_mandelbrot(tmp_path):
    pixels = example("mandelbrot")["main"](tmp_path / "picture.png", 50)
    assert pixels.shape == (30, 50, 3) and not pixels[15, 30].any() and pixels[0, 0].any()
    assert (tmp_path / "picture.png").read_bytes().startswith(b"\x89PNG")
