import numpy as np
import pytest
from calls.support import note_of
from containers.functions import Split, inverse, ratio, running, size, split, total

xr = pytest.importorskip("xarray")

X = xr.DataArray([1.0, 2.0, 4.0], coords={"x": list("abc"), "height": ("x", [7, 8, 9])}, dims="x")
Y = xr.DataArray([1, 2], coords={"y": [10, 20]})


@pytest.fixture(params=["eager", "dask"])
def held(request):
    if request.param == "eager":
        return lambda array: array
    pytest.importorskip("dask.array")
    return lambda array: array.chunk(2)


def test_arrays_broadcast_by_name_and_keep_coordinates(held):
    result = ratio(held(X * Y), b=held(Y * X * X))
    assert result.chunks == held(X * Y).chunks
    xr.testing.assert_identical(result.compute(), (X * Y) / (Y * X * X))
    xr.testing.assert_identical(ratio(held(X), Y).compute(), X / Y)


@pytest.mark.parametrize("length", [3, 0])
def test_several_results(held, length):
    x = X[:length]
    result = split(held(x / 2))
    assert type(result) is Split
    xr.testing.assert_identical(result.whole.compute(), (x // 2).astype(int))


def test_strings(held):
    assert size(held(X)).values.tolist() == ["small", "big", "big"]


def test_masked_errors_are_nan(held):
    np.testing.assert_equal(inverse(held(X - 2)).values, [-1, np.nan, 0.5])


def test_indexes_that_differ_raise():
    with pytest.raises(ValueError, match="exact"):
        ratio(X, X[::-1])


def test_rows_are_the_last_dimension_or_the_named_one(held):
    grid = X * Y
    xr.testing.assert_identical(total(held(grid), 1).compute(), grid.sum("y"))
    xr.testing.assert_identical(total(held(grid.rename(x="n")), 1).compute(), grid.sum("x"))
    xr.testing.assert_identical(running(held(grid)).compute(), X * Y.copy(data=[1, 3]))


def test_the_note_gives_the_coordinates():
    with pytest.raises(ZeroDivisionError) as raised:
        ratio(X, Y - 2)
    assert "(x='a', y=20)" in note_of(raised)


def test_a_dataset_is_refused():
    with pytest.raises(TypeError, match="Dataset is not an array"):
        split(X.to_dataset(name="a"))


def test_coordinates_keep_their_attributes_and_values_do_not(held):
    coords = {"lat": ("lat", [5], {"units": "degrees"}), "height": ("lat", [1], {"units": "m"})}
    grid = xr.DataArray([1.0], coords, "lat", attrs={"units": "K"})
    result = ratio(Y, held(grid))
    assert (result.lat.attrs, result.height.attrs) == ({"units": "degrees"}, {"units": "m"})
    assert not result.attrs
    result.lat.attrs.clear()
    assert grid.lat.attrs
