"""Strings as a torch value: `StringColumn`, `Vocabulary`, and replay from a CUDA graph."""
