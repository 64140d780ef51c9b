"""The runtime: graphs, tracing, optimisation and engines. It knows nothing of syntax trees."""
