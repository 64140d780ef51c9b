"""Ints that are wider than a machine word, as several words with bounds that the trace knows.

Arithmetic is exact. Words that a later mask discards are dead values, so the optimiser leaves one
machine operation of `a * b % 2**64`.
"""
