"""The numerical methods that SciPy has in C. Each rounds as SciPy's does, step for step."""
