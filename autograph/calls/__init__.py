"""One call of a vectorized function: arguments in, traces found, bails replayed, results out."""
