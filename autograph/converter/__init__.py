"""Source to source: control flow becomes calls. It knows nothing of graphs or arrays."""
