"""Questions about a graph that passes and engines share. None of them changes it."""
