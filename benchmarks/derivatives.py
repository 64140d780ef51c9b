"""What one derivative adds to the value, and the same from `jax.jvp` of the rewritten kernels."""

import functools
import importlib.util
import statistics
from types import SimpleNamespace

import numpy as np
import rewritten
from kernels import KERNELS
from measure import best_seconds, heading, row
from race import inputs

from autograph import autograph

JAX_BATCHES = (None, 4096)  # JAX gets the quicker of one `vmap`, and `vmap` over batches


def float_kernels():
    """Those that give a float. Each is differentiated by its first parameter."""
    return [
        name
        for name, (function, *_) in KERNELS.items()
        if type(function(*(arg[0].item() for arg in inputs(name, 100)))) is float
    ]


def ours(name, engine):
    function = KERNELS[name][0]
    value = autograph(function, engine=engine, fallback="error")
    yield value, value.derivative(function.__code__.co_varnames[0], with_value=True)


def with_jax(name):
    import jax
    import jax.numpy as jnp

    jax.config.update("jax_enable_x64", True)
    jax.config.update("jax_platforms", "cpu")
    names = ("maximum", "minimum", "sin", "cos", "exp", "log", "sqrt", "where")
    xp = SimpleNamespace(
        **{name: getattr(jnp, name) for name in names},
        real=jnp.float64,
        like=lambda x, v: jnp.asarray(v, type(v)),
        loop=lambda t, b, s: jax.lax.while_loop(lambda s: t(*s), lambda s: b(*s), s),
    )
    kernel = functools.partial(getattr(rewritten, name), xp)

    def both(first, *rest):
        return jax.jvp(lambda x: kernel(x, *rest), (first,), (1.0,))

    def over_arrays(function, batch):
        def batches(*args):
            return jax.lax.map(lambda row: function(*row), args, batch_size=batch)

        compiled = jax.jit(batches if batch else jax.vmap(function))
        return lambda *args: jax.block_until_ready(compiled(*args))

    for batch in JAX_BATCHES:
        yield over_arrays(kernel, batch), over_arrays(both, batch)


def nanoseconds(ways, args, wanted):
    """For the value, and for the value with its derivative, which is checked first."""
    times = []
    for calls in ways:
        found = np.array(calls[1](*args))[:, : wanted.shape[1]]
        np.testing.assert_allclose(found, wanted, rtol=1e-6, atol=1e-9)
        calls[0](*args)
        times.append([best_seconds(functools.partial(call, *args)) for call in calls])
    return np.min(times, axis=0) / len(args[0]) * 1e9


def compare(engines):
    runners = {name: functools.partial(ours, engine=name.removeprefix("ag-")) for name in engines}
    if importlib.util.find_spec("jax"):
        runners["jax.jvp"] = with_jax
    title = "Value with one derivative, ns per element (times the value alone)"
    heading(title, "kernel", *runners)
    table = {runner: [] for runner in runners}
    for name in float_kernels():
        args, [(_, both)] = inputs(name), ours(name, "numpy")
        wanted = np.array(both(*(arg[:1000] for arg in args)))
        for runner, ways in runners.items():
            table[runner].append(nanoseconds(ways(name), args, wanted))
        row(name, *(_cell(*times[-1]) for times in table.values()))
    means = (map(statistics.geometric_mean, zip(*times, strict=True)) for times in table.values())
    row("geometric mean", *(_cell(*pair) for pair in means))


def _cell(value, both):
    return f"{both:,.1f} ({both / value:.2f}x)"
