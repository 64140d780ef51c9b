"""Numerical methods that SciPy and `statistics` have in C. Each rounds as that does."""
