"""Derivatives while tracing: marks in the graph, which a transform turns into arithmetic."""
