"""Staged forms of library functions, and the functions that are known to have no effect."""
