"""Implied volatility by Newton's method. Each quote takes its own steps; bad ones are masked."""

from math import erf, exp, log, pi, sqrt

import numpy as np

from autograph import autograph


def normal_cdf(x):
    return 0.5 * (1 + erf(x / sqrt(2)))


def black_scholes(spot, strike, years, rate, volatility):
    """The price of a European call, and its derivative by the volatility."""
    spread = volatility * sqrt(years)
    d1 = (log(spot / strike) + rate * years) / spread + spread / 2
    price = spot * normal_cdf(d1) - strike * exp(-rate * years) * normal_cdf(d1 - spread)
    return price, spot * sqrt(years / (2 * pi)) * exp(-d1 * d1 / 2)


@autograph(errors="mask")
def implied_volatility(price, spot, strike, years, rate):
    if not max(spot - strike * exp(-rate * years), 0) < price < spot:
        raise ValueError("no volatility gives this price")
    # From the price's inflection point, Newton's method cannot overshoot.
    volatility = max(sqrt(2 * abs(log(spot / strike) + rate * years) / years), 1e-3)
    for _ in range(50):
        model, vega = black_scholes(spot, strike, years, rate, volatility)
        step = (model - price) / vega
        volatility -= step
        if abs(step) < 1e-9:
            return volatility
    raise ArithmeticError("Newton's method did not converge")


def main(count=200_000):
    rng = np.random.default_rng(0)
    strike, years = rng.uniform(80, 125, count), rng.uniform(0.25, 2, count)
    truth = 0.2 + 0.5 * np.log(strike / 100) ** 2
    price, _ = autograph(black_scholes)(100.0, strike, years, 0.03, truth)
    price[::100] = 0  # a stale quote

    found = implied_volatility(price, 100.0, strike, years, 0.03)
    print(
        f"Solved {found.count():,} of {count:,} quotes, to within {abs(found - truth).max():.0e}."
    )
    return found, truth


if __name__ == "__main__":
    main()
