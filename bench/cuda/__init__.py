"""The suites for a GPU. They need only torch, Triton, pyarrow and NumPy.

Each also runs on CPU tensors, as a rehearsal whose times mean nothing.
"""
