"""Strings as a torch value: `StringColumn`, and its replay from a CUDA graph."""
