"""The suites for a GPU. All but `frames` need only torch, Triton, pyarrow and NumPy.

Those also run on CPU tensors, as a rehearsal whose times mean nothing.
"""
