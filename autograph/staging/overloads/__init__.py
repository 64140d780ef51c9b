"""Overloads now sit in `types/` and `libraries/`."""
