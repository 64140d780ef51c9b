"""Which of SciPy's objects are functions that work elementwise, and the guarding of their state.

For each that is named here, the tests compare a call on an array with calls on its items, bit for
bit. A class must match exactly, since a subclass may do anything.
"""

from functools import partial
from types import MemberDescriptorType
from typing import Any

import numpy as np
from autograph_runtime.trace.tracer import current

from autograph.staging.lookup import MISSING

ELEMENTWISE = {
    "distributions": """alpha anglit arcsine beta betaprime burr burr12 cauchy chi chi2 cosine
        erlang expon exponnorm exponweib f fatiguelife fisk foldnorm gamma genextreme gengamma
        genlogistic gennorm genpareto gompertz gumbel_l gumbel_r halfcauchy halflogistic halfnorm
        hypsecant invgamma invgauss invweibull johnsonsb johnsonsu laplace levy loggamma logistic
        loglaplace lognorm loguniform lomax maxwell moyal nakagami ncf nct ncx2 norm pareto
        powerlaw rayleigh rice semicircular skewnorm t trapezoid triang truncexpon truncnorm
        uniform wald weibull_max weibull_min
        bernoulli binom dlaplace geom hypergeom nbinom poisson randint skellam""".split(),
    "methods": "pdf logpdf pmf logpmf cdf logcdf sf logsf ppf isf".split(),
    # These take the order of a derivative after the point.
    "splines": """Akima1DInterpolator BPoly BSpline CubicHermiteSpline CubicSpline
        InterpolatedUnivariateSpline LSQUnivariateSpline PchipInterpolator PPoly
        UnivariateSpline""".split(),
    "other interpolators": ["interp1d", "KroghInterpolator"],
    "surfaces": ["RectBivariateSpline", "SmoothBivariateSpline"],
}


def named(module: Any, *groups: str) -> list[Any]:
    """What the installed release has of the table's names."""
    names = (name for group in groups for name in ELEMENTWISE[group])
    return [getattr(module, name) for name in names if hasattr(module, name)]


def watch(model: Any) -> None:
    """Guard an object's attributes, and the items of the arrays among them."""
    assumptions = current().assumptions
    assumptions.read(model, "__class__", partial(type, model))
    slots = (slot for cls in type(model).__mro__ for slot in vars(cls).items())
    parts = [
        assumptions.read(model, name, partial(getattr, model, name, MISSING))
        for name, slot in slots
        if type(slot) is MemberDescriptorType
    ]
    if hasattr(model, "__dict__"):
        assumptions.guards.watch_contents(vars(model))
        parts += vars(model).values()
    for part in parts:
        for item in part if type(part) is tuple else [part]:
            if type(item) is np.ndarray:
                assumptions.guards.watch_contents(item)
