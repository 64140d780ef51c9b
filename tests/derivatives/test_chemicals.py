"""Against the analytic derivatives that `chemicals` publishes beside its functions."""

from functools import partial

import numpy as np
import pytest
from engines.running import ENGINES
from numpy.testing import assert_allclose

from autograph import autograph

pytest.importorskip("chemicals")

from chemicals import dippr, heat_capacity, iapws, vapor_pressure, virial, viscosity

T = np.linspace(280.0, 550.0, 28)
WAGNER = (647.1, 22.06e6, -7.86, 1.9, -2.3, -2.06)
CRITICAL = (510.0, 38e5, 0.193)
TRC_CP = (4.0, 7.65e5, 720.0, 3.565, -0.052, -1.55e6, 52.0, 301.0)


def published(module, name, coefficients, *derivatives):
    """A function of T and these, with its first derivative, its second, and so on."""
    functions = [getattr(module, other) for other in derivatives]
    return pytest.param(getattr(module, name), coefficients, functions, id=name)


def vapor(name, coefficients):
    return published(vapor_pressure, name, coefficients, f"d{name}_dT", f"d2{name}_dT2")


def by_order(module, name, coefficients, most=1):
    """For a function that gives its own derivatives, when it is told their `order`."""
    function = getattr(module, name)
    derivatives = [partial(function, order=order) for order in range(1, most + 1)]
    return pytest.param(function, coefficients, derivatives, id=name)


CASES = [
    vapor("Wagner", WAGNER),
    vapor("Wagner_original", WAGNER),
    vapor("Antoine", (10.1, 1687.5, -42.98)),
    vapor("TRC_Antoine_extended", (600.0, 100.0, 9.0, 1200.0, -50.0, 2.4, 60.0, -1100.0)),
    vapor("Yaws_Psat", (39.79, -2965.8, -12.07, 0.0033, 1.6e-6)),
    vapor("Arrhenius_extrapolation", (400.0, 1e5, -1600.0)),
    published(vapor_pressure, "Psat_IAPWS", (), "dPsat_IAPWS_dT"),
    published(viscosity, "mu_Yaws", (-9.4, 1571.0, 0.0143, -1.1e-5), "dmu_Yaws_dT"),
    published(heat_capacity, "TRCCp_integral", TRC_CP, "TRCCp"),
    published(heat_capacity, "Lastovka_Shaw_integral", (0.1333,), "Lastovka_Shaw"),
    published(heat_capacity, "Shomate_integral", (30.1, 6.8e-3, 6.8e-6, -2.5e-9, 8e4), "Shomate"),
    by_order(dippr, "EQ100", (276370.0, -2090.1, 8.125, -0.014116, 9.37e-6)),
    by_order(dippr, "EQ101", (73.649, -7258.2, -7.3037, 4.1653e-6, 2.0), 3),
    by_order(dippr, "EQ102", (1.7e-8, 1.11, 50.0, 900.0)),
    by_order(dippr, "EQ104", (0.022, -26.38, -1.67e7, -3.9e19, 3.1e21)),
    by_order(dippr, "EQ105", (0.708, 0.264, 607.6, 0.275), 3),
    by_order(dippr, "EQ106", (647.1, 0.178, 2.567, -3.338, 1.97), 3),
    by_order(dippr, "EQ107", (33363.0, 26790.0, 2610.5, 8896.0, 1169.0)),
    by_order(dippr, "EQ114", (647.1, 66.65, 6765.9, -123.63, 478.27)),
    by_order(dippr, "EQ115", (37.0, -4700.0, -2.0, 1e-6, 2e4), 3),
    by_order(dippr, "EQ116", (647.1, 17.86, 58.6, -95.4, 213.9, -141.3)),
    by_order(dippr, "EQ127", (3.3e4, 3.6e4, 1205.7, 1.5e7, 3212.2, -1.5e7, 3212.2)),
    by_order(virial, "BVirial_Pitzer_Curl", CRITICAL, 3),
    by_order(virial, "BVirial_Abbott", CRITICAL, 3),
    by_order(virial, "BVirial_Tsonopoulos", CRITICAL, 3),
]


@pytest.mark.parametrize("function, coefficients, derivatives", CASES)
def test_by_temperature(function, coefficients, derivatives):
    ours = autograph(function, engine="numpy")
    for theirs in derivatives:
        ours = ours.derivative("T")
        assert_allclose(ours(T, *coefficients), [theirs(t, *coefficients) for t in T], 1e-7)


@pytest.mark.parametrize("name", ["tau", "delta"])
def test_the_equation_of_state_of_water(name):
    tau, delta = np.linspace(0.7, 2.0, 9), np.linspace(0.1, 3.0, 9)
    theirs = np.vectorize(getattr(iapws, f"iapws95_dAr_d{name}"))
    ours = autograph(iapws.iapws95_Ar, engine="numpy").derivative(name)
    assert_allclose(ours(tau, delta), theirs(tau, delta), 1e-7)


@pytest.mark.parametrize("engine", ENGINES)
def test_by_coefficients(engine):
    ours = autograph(vapor_pressure.Wagner, engine=engine).derivative(tuple("abcd"))(T, *WAGNER)
    assert_allclose(np.transpose(ours), vapor_pressure.Wagner_fitting_jacobian(T, *WAGNER), 1e-7)
