"""Somebody else's solver, unchanged, over a lazy grid. Needs xarray, dask and psychrolib.

PsychroLib finds the wet-bulb temperature by bisection, one number at a time, and reads its unit
system from a global.
"""

import sys
from unittest import mock

import numpy as np
import xarray as xr

from autograph import autograph

with mock.patch.dict(sys.modules, numba=None):  # or PsychroLib hands its functions to Numba
    import psychrolib

psychrolib.SetUnitSystem(psychrolib.SI)
wet_bulb = autograph(psychrolib.GetTWetBulbFromRelHum)


def weather(points):
    """Made-up air temperature in Celsius by day and latitude, and humidity by longitude."""
    day, lat, lon = (
        xr.DataArray(values, coords={name: values})
        for name, values in [
            ("day", np.arange(0, 360, 30)),
            ("lat", np.linspace(-60, 60, points)),
            ("lon", np.linspace(0, 360, 2 * points, endpoint=False)),
        ]
    )
    season = -np.cos(np.radians(day)) * lat / 5
    temperature = 45 * np.cos(np.radians(lat)) - 12 + season
    return temperature.chunk(day=3), 0.55 + 0.35 * np.sin(np.radians(2 * lon))


def main(points=120):
    temperature, humidity = weather(points)
    grid = wet_bulb(temperature, humidity, 101_325.0)  # nothing is computed yet
    peak = grid.max(["day", "lon"]).compute()
    print(
        f"The highest wet-bulb temperature is {peak.max():.1f} C, at latitude {peak.idxmax():.0f}."
    )
    return grid


if __name__ == "__main__":
    main()
