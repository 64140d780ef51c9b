"""The ufuncs of `scipy.special`, each of which is a plain loop over a function of scalars."""

import cmath
import math
from functools import partial
from typing import Any

import numpy as np
from autograph_runtime.ir import Kind
from autograph_runtime.trace.arithmetic import convert
from autograph_runtime.trace.signals import Unstageable
from autograph_runtime.trace.tracer import current
from autograph_runtime.trace.value_types import Compound
from scipy import special

from autograph.staging import calls
from autograph.staging.derivatives import chains, rules, vectors
from autograph.staging.derivatives.slopes import inverse, with_slopes
from autograph.staging.libraries.numpy import reductions, ufuncs
from autograph.staging.libraries.numpy.batches import Partials, on_lanes
from autograph.staging.libraries.numpy.overloading import pure
from autograph.staging.protocol import Overloads, by_cases, symbolic_numbers

_ROOT_PI, _ROOT_TAU = math.sqrt(math.pi), math.sqrt(math.tau)


def _trigamma(x: Any) -> Any:
    return special.zeta(2.0, x)


def _gamma_density(a: Any, x: Any) -> Any:
    return np.exp(special.xlogy(a - 1, x) - x - special.gammaln(a))


def _beta_density(a: Any, b: Any, x: Any) -> Any:
    return np.exp(special.xlogy(a - 1, x) + special.xlog1py(b - 1, -x) - special.betaln(a, b))


def _log_beta_slope(a: Any, b: Any) -> Any:
    return special.psi(a) - special.psi(a + b)


def _bessel(function: np.ufunc, below: float, above: float) -> Partials:
    return None, lambda v, x: (below * function(v - 1, x) + above * function(v + 1, x)) / 2


def _voigt_slope(at: int, x: Any, sigma: Any, gamma: Any) -> Any:
    """The profile is the real part of Faddeeva's function, scaled."""
    z = (x + 1j * gamma) / (sigma * math.sqrt(2))
    w = special.wofz(z)
    slope = (2j / _ROOT_PI - 2 * z * w) / math.sqrt(2)
    terms = slope, -math.sqrt(2) * z * slope - w, 1j * slope
    return terms[at].real / (sigma * sigma * _ROOT_TAU)


# The functions that are continuous, and their partial derivatives where those have a closed form.
PARTIALS: dict[np.ufunc, Partials] = {
    special.erf: (lambda x: 2 / _ROOT_PI * np.exp(-x * x),),
    special.erfc: (lambda x: -2 / _ROOT_PI * np.exp(-x * x),),
    special.erfcx: (lambda x: 2 * x * special.erfcx(x) - 2 / _ROOT_PI,),
    special.erfi: (lambda x: 2 / _ROOT_PI * np.exp(x * x),),
    special.erfinv: (lambda y: _ROOT_PI / 2 * np.exp(special.erfinv(y) ** 2),),
    special.erfcinv: (lambda y: -_ROOT_PI / 2 * np.exp(special.erfcinv(y) ** 2),),
    special.dawsn: (lambda x: 1 - 2 * x * special.dawsn(x),),
    special.voigt_profile: tuple(partial(_voigt_slope, at) for at in range(3)),
    special.ndtr: (lambda x: np.exp(-x * x / 2) / _ROOT_TAU,),
    special.log_ndtr: (lambda x: np.exp(-x * x / 2 - special.log_ndtr(x)) / _ROOT_TAU,),
    special.ndtri: (lambda p: _ROOT_TAU * np.exp(special.ndtri(p) ** 2 / 2),),
    special.expit: (lambda x: special.expit(x) * special.expit(-x),),
    special.log_expit: (lambda x: special.expit(-x),),
    special.logit: (lambda p: 1 / (p * (1 - p)),),
    special.expm1: (np.exp,),
    special.log1p: (lambda x: 1 / (1 + x),),
    special.exp10: (lambda x: math.log(10) * special.exp10(x),),
    special.exp2: (lambda x: math.log(2) * special.exp2(x),),
    special.cbrt: (lambda x: 1 / (3 * special.cbrt(x) ** 2),),
    special.entr: (lambda x: -np.log(x) - 1,),
    special.xlogy: (lambda x, y: np.log(y), lambda x, y: x / np.where(x == 0, 1, y)),
    special.xlog1py: (lambda x, y: np.log1p(y), lambda x, y: x / np.where(x == 0, 1, 1 + y)),
    special.rel_entr: (lambda x, y: np.log(x / y) + 1, lambda x, y: -x / np.where(x == 0, 1, y)),
    special.kl_div: (lambda x, y: np.log(x / y), lambda x, y: 1 - x / np.where(x == 0, 1, y)),
    special.huber: (lambda d, r: np.maximum(np.abs(r) - d, 0.0), lambda d, r: np.clip(r, -d, d)),
    special.gamma: (lambda x: special.gamma(x) * special.psi(x),),
    special.rgamma: (lambda x: -special.rgamma(x) * special.psi(x),),
    special.gammaln: (special.psi,),
    special.loggamma: (special.psi,),
    special.psi: (_trigamma,),
    special.gammainc: (None, _gamma_density),
    special.gammaincc: (None, lambda a, x: -_gamma_density(a, x)),
    special.gammaincinv: (None, lambda a, y: 1 / _gamma_density(a, special.gammaincinv(a, y))),
    special.betaln: (_log_beta_slope, lambda a, b: _log_beta_slope(b, a)),
    special.beta: (
        lambda a, b: special.beta(a, b) * _log_beta_slope(a, b),
        lambda a, b: special.beta(a, b) * _log_beta_slope(b, a),
    ),
    special.betainc: (None, None, _beta_density),
    special.exp1: (lambda x: -np.exp(-x) / x,),
    special.expi: (lambda x: np.exp(x) / x,),
    special.ellipk: (lambda m: (special.ellipe(m) / (1 - m) - special.ellipk(m)) / (2 * m),),
    special.ellipe: (lambda m: (special.ellipe(m) - special.ellipk(m)) / (2 * m),),
    special.j0: (lambda x: -special.j1(x),),
    special.j1: (lambda x: (special.j0(x) - special.jv(2, x)) / 2,),
    special.y0: (lambda x: -special.y1(x),),
    special.y1: (lambda x: special.y0(x) - special.y1(x) / x,),
    special.i0: (special.i1,),
    special.i1: (lambda x: (special.i0(x) + special.iv(2, x)) / 2,),
    special.i0e: (lambda x: special.i1e(x) - np.sign(x) * special.i0e(x),),
    special.k0: (lambda x: -special.k1(x),),
    special.k1: (lambda x: -special.k0(x) - special.k1(x) / x,),
    special.jv: _bessel(special.jv, 1, -1),
    special.yv: _bessel(special.yv, 1, -1),
    special.iv: _bessel(special.iv, 1, 1),
    special.kv: _bessel(special.kv, -1, -1),
}


def require_silence() -> None:
    """SciPy's settings belong to a thread, so only replay can report errors as they ask."""
    if current().assumptions.read(special, "reports errors", _reports_errors):
        raise Unstageable("scipy.special has been set to report errors")


def _reports_errors() -> bool:
    return any(how != "ignore" for error, how in special.geterr().items() if error != "memory")


def _call(function: np.ufunc, /, *args: Any, **kwargs: Any) -> Any:
    require_silence()
    if kwargs or len(args) != function.nin:
        return pure(function, *args, **kwargs)
    partials = PARTIALS.get(function)
    return ufuncs.call(function, *args, continuous=partials is not None, derivative=partials)


def _lambertw(z: Any, k: Any = 0, tol: Any = 1e-8) -> Any:
    if not symbolic_numbers(z) or (type(k), type(tol)) != (int, float):
        return NotImplemented
    require_silence()

    def as_parts(column: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
        w = special.lambertw(column, k, tol)
        return w.real, w.imag

    parts = on_lanes("lambertw", as_parts, [convert(z, Kind.FLOAT)], [float] * 2, continuous=True)
    result = Compound(np.complex128, *parts)
    if not chains.order.get():
        return result
    return with_slopes(result, (partial(_lambertw_slope, k, tol),), z)


def _lambertw_slope(k: int, tol: float, z: Any) -> Any:
    w = calls.call(complex, _lambertw(z, k, tol))
    return inverse(z + calls.call(cmath.exp, w))


def _along(function: Any, /, *args: Any, **kwargs: Any) -> Any:
    require_silence()
    if len(args) != 1 or not kwargs.keys() <= {"axis"}:
        return NotImplemented
    result = reductions.along(function, *args, **kwargs)
    if result is NotImplemented or not chains.order.get():
        return result
    return rules.with_formula(result, vectors.SPECIAL_FORMULAS[function.__name__], *args, **kwargs)


_ALONG = special.softmax, special.log_softmax, special.logsumexp
_UFUNCS = [
    function
    for module in (special, special._ufuncs)
    for function in vars(module).values()
    if type(function) is np.ufunc and not function.signature
]

OVERLOADS: Overloads = {
    **{function: by_cases(partial(_call, function)) for function in _UFUNCS},
    **{function: by_cases(partial(_along, function)) for function in _ALONG},
    special.lambertw: by_cases(_lambertw),
}
