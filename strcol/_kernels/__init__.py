"""strcol's own sorts, and the kernels under them.

several_keys orders rows on any keys, and finds equal ones
sorting      chooses between the two algorithms, `static` and `adaptive`
interface    what `adaptive` asks of a device
on_arrays    that interface on NumPy arrays, with no torch, from numba/
on_tensors   that interface on tensors, over one of two sets of primitives:
reference/   plain torch, which compiled graphs hold
triton/      Triton, for eager calls on CUDA
"""
