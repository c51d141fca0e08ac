"""Strings as torch tensors: `StringColumn`, the static algorithms, and the torch-side kernels.

The primitives come in two sets with one signature each: `reference`, in plain torch, and `triton`.
"""
