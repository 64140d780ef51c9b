"""What CPython does in C, written in plain Python so that it can be traced like the user's code."""
