"""Tracing: runs functional code on symbolic values to build a graph."""
