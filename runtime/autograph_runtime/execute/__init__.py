"""Runs a program over whole arrays: feeds go in tile by tile, and results are put together."""
