"""One file for each Python type. `protocol.py` says what such a file defines."""
