"""What overloads share."""

from autograph.staging.protocol import (
    Overloads,
    by_cases,
    or_pure,
    python_numbers,
    symbolic_numbers,
    widened,
)

__all__ = ["Overloads", "by_cases", "or_pure", "python_numbers", "symbolic_numbers", "widened"]
