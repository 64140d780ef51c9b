"""autograph and its peers. A runner takes a kernel and its inputs, and gives the call to time."""

import functools
import operator
import os
from concurrent.futures import ThreadPoolExecutor
from types import SimpleNamespace

import numpy as np
import rewritten

from autograph import autograph


def _namespace(module, **extra):
    names = ("maximum", "minimum", "sin", "cos", "exp", "log", "sqrt")
    functions = {name: getattr(module, name) for name in names}
    return SimpleNamespace(**{**functions, "mod": operator.mod, **extra})


def vectorize(f, args):
    return np.vectorize(f)


def numpy_by_hand(f, args):
    """Whole-array NumPy as an expert writes it: np.where, and finished elements dropped."""

    def loop(test, body, state):
        result, index = state[0].copy(), np.arange(len(state[0]))
        while len(index):
            running = test(*state)
            if not running.all():
                result[index[~running]] = state[0][~running]
                index, state = index[running], [s[running] for s in state]
            state = body(*state)
        return (result,)

    xp = _namespace(
        np, where=np.where, real=lambda x: x, like=lambda x, v: np.full(x.shape, v), loop=loop
    )
    return np.errstate(all="ignore")(functools.partial(getattr(rewritten, f.__name__), xp))


def numba_ufunc(f, args):
    import numba

    result = numba.typeof(f(*(a[1].item() for a in args)))
    return numba.vectorize([result(*(numba.from_dtype(a.dtype) for a in args))])(f)


def numba_threads(f, args):
    """Contiguous chunks on a pool: faster than target="parallel", which loses SIMD."""
    ufunc, pool, chunk = numba_ufunc(f, args), ThreadPoolExecutor(os.cpu_count()), 1 << 16

    def call(*arrays):
        out = np.empty(len(arrays[0]), ufunc.types[0][-1])
        parts = [slice(i, i + chunk) for i in range(0, len(out), chunk)]
        list(pool.map(lambda part: ufunc(*(a[part] for a in arrays), out=out[part]), parts))
        return out

    return call


def drjit_llvm(f, args):
    import drjit as dr
    from drjit.llvm import Float64, Int64

    xp = _namespace(
        dr,
        where=dr.select,
        real=Float64,
        mod=lambda a, b: a % dr.maximum(b, 1),  # finished lanes would divide by zero
        like=lambda x, v: dr.full(Int64 if isinstance(v, int) else Float64, v, len(x)),
        loop=lambda t, b, s: dr.while_loop(s, t, b),
    )
    kernel = getattr(rewritten, f.__name__)
    types = [Int64 if a.dtype.kind == "i" else Float64 for a in args]
    return lambda *a: kernel(xp, *(t(x) for t, x in zip(types, a, strict=True))).numpy()


def ours(**options):
    def build(f, args):
        return autograph(f, fallback="error", **options)

    return build


RUNNERS = {
    "np.vectorize": vectorize,
    "numpy-by-hand": numpy_by_hand,
    "drjit": drjit_llvm,
    "numba-1": numba_ufunc,
    "numba": numba_threads,
    "ag-numpy-1": ours(engine="numpy", threads=1),
    "ag-numpy": ours(engine="numpy"),
    "ag-native-1": ours(engine="native", threads=1),
    "ag-native": ours(engine="native"),
}
