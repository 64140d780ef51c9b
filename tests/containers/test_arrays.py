"""Lists, and subclasses of ndarray."""

import datetime as dt

import numpy as np
import pytest
from containers.functions import same

from autograph import autograph


class Kilometres(np.ndarray):
    def __getitem__(self, index):
        found = super().__getitem__(index)
        return found if isinstance(found, np.ndarray) else f"{found} km"


class Tagged(np.ndarray):
    pass


def test_an_element_is_what_iterating_gives():
    rides = np.array([[2, 7]]).view(Kilometres)
    assert same(rides).tolist() == same(list(rides)).tolist() == [["2 km", "7 km"]]
    assert same(np.ma.array(rides[0], mask=[1, 0])).tolist() == [None, "7 km"]


def test_a_subclass_that_indexes_as_ndarray_does_is_numbers():
    assert [value.type for value in same.graph(np.ones(2).view(Tagged)).inputs] == [float]


def test_units_are_kept():
    units = pytest.importorskip("quantities")
    add = autograph(lambda walk, ride: walk + ride, fallback="allow")
    walks, rides = np.array([300.0, 50.0]) * units.m, np.array([2.0, 7.0]) * units.km
    assert list(map(float, add(walks, rides))) == [2300, 7050]
    assert list(map(float, add([walks], [rides])[0])) == [2300, 7050]
    assert list(map(float, add(list(walks), list(rides)))) == [2300, 7050]


def test_a_list_of_masked_arrays_keeps_its_gaps():
    rows = [np.ma.array([1, -999], mask=[0, 1]), np.array([3, 4])]
    assert same(rows).tolist() == [[1, None], [3, 4]]
    assert same([np.ma.masked, 2.5]).tolist() == [None, 2.5]


def test_a_list_of_time_arrays_holds_times():
    assert same([np.array(["2020-02-03"], "M8[ns]")]).tolist() == [[dt.datetime(2020, 2, 3)]]
    assert same([np.array(5000, "m8[ns]")]).tolist() == [dt.timedelta(microseconds=5)]
