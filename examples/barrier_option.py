"""Price an up-and-out call on 100 million paths. Dask holds a few chunks of payoffs at a time."""

from math import exp, log, sqrt
from statistics import NormalDist

import dask
import dask.array as da

from autograph import autograph, streams

SPOT, STRIKE, BARRIER, VOLATILITY, DATES = 100.0, 100.0, 130.0, 0.2, 50  # over one year
SPREAD = VOLATILITY / sqrt(DATES)  # of the log price, from one date to the next


@autograph(fallback="error")
def payoff(rng):
    price = SPOT
    for _ in range(DATES):
        price *= exp(rng.gauss(-SPREAD * SPREAD / 2, SPREAD))
        if price >= BARRIER:
            return 0.0
    return max(price - STRIKE, 0.0)


def approximate_price():
    """The formula for a barrier that is always watched, moved up to allow for the dates between."""
    barrier = BARRIER * exp(0.5826 * SPREAD)

    def between(spot):
        """What the payoffs from the strike to the barrier are worth, if nothing knocks them out."""
        prices, shares = (
            NormalDist(log(spot) + side * VOLATILITY**2 / 2, VOLATILITY) for side in (-1, 1)
        )
        low, high = log(STRIKE), log(barrier)
        gain = spot * (shares.cdf(high) - shares.cdf(low))
        return gain - STRIKE * (prices.cdf(high) - prices.cdf(low))

    return between(SPOT) - SPOT / barrier * between(barrier**2 / SPOT)


def main(paths=100_000_000, chunk=1_000_000):
    payoffs = payoff(da.from_array(streams(seed=42, shape=paths), chunk))
    price, deviation = dask.compute(payoffs.mean(), payoffs.std())
    error = deviation / sqrt(paths)
    print(
        f"{price:.4f} ± {error:.4f} on {paths:,} paths; about {approximate_price():.2f} by formula"
    )
    return price, error


if __name__ == "__main__":
    main()
