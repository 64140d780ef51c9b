"""Fit a model that branches and loops, with its exact Jacobian. Needs SciPy and Matplotlib.

A drug is taken every eight hours. It passes from the gut into the blood, and is cleared by an
enzyme that saturates, and by the kidneys once it is over a threshold. There is no closed form, so
the model steps through time.
"""

import sys

import numpy as np
from matplotlib.figure import Figure
from scipy.optimize import least_squares

from autograph import autograph

TRUTH = (1.1, 1.0, 2.5, 7.0)
GUESS = (0.5, 0.6, 1.0, 5.0)


@autograph(excluded={"p"})
def level(hours, p):
    """The concentration in the blood, so long after the first dose."""
    absorption, capacity, half_saturation, threshold = p
    gut = blood = 0.0
    for step in range(int(hours / 0.05) + 1):
        if step % 160 == 0 and step < 640:
            gut += 10.0
        absorbed = absorption * gut
        cleared = capacity * blood / (half_saturation + blood)
        if blood > threshold:
            cleared += 0.3 * (blood - threshold)
        dt = min(0.05, hours - 0.05 * step)
        gut, blood = gut - absorbed * dt, blood + (absorbed - cleared) * dt
    return blood


gradient = level.derivative("p")  # an array for each item of p


def fit(hours, measured, exact):
    """The best parameters, and how often the model or its gradient was called to find them."""
    calls = 0

    def residuals(p):
        nonlocal calls
        calls += 1
        return level(hours, p) - measured

    def jacobian(p):
        nonlocal calls
        calls += 1
        return np.column_stack(gradient(hours, p))

    found = least_squares(
        residuals, GUESS, jac=jacobian if exact else "2-point", bounds=(0, np.inf)
    )
    return found.x, calls


def plot(path, hours, measured, p):
    figure = Figure(figsize=(7, 3.5), layout="constrained")
    axes, smooth = figure.subplots(), np.linspace(0, 48, 1000)
    axes.plot(hours, measured, ".", color="#999999", markersize=3, label="measured")
    axes.plot(smooth, level(smooth, np.array(GUESS)), "--", color="#1f77b4", label="first guess")
    axes.plot(smooth, level(smooth, p), color="#d62728", label="fit")
    axes.set(xlabel="hours", ylabel="concentration")
    axes.spines[["top", "right"]].set_visible(False)
    axes.legend(frameon=False)
    figure.savefig(path, dpi=90)


def main(path="fit.png", samples=500):
    rng = np.random.default_rng(0)
    hours = rng.uniform(0, 48, samples)
    measured = level(hours, np.array(TRUTH)) + rng.normal(0, 0.1, samples)
    exact, differenced = fit(hours, measured, exact=True), fit(hours, measured, exact=False)
    for name, (p, calls) in [("derivative", exact), ("finite differences", differenced)]:
        print(f"{name:>18}: p = {p.round(4)} after {calls} evaluations")
    plot(path, hours, measured, exact[0])
    print(f"The fit is drawn in {path}.")
    return exact, differenced


if __name__ == "__main__":
    main(*sys.argv[1:2])
