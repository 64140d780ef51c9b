"""Graph to graph: the optimiser, and graphs that are derived from others."""
