"""A simulator for the integer PTX that Triton emits. It reads and writes host memory."""
