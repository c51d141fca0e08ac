"""strcol's own sorts, and the kernels under them.

On the CPU:
cpu/         the sort of both engines, and its kernels in NumPy
numba/       the same kernels, compiled; `compiled` loads them
cpu_tensors/ eager calls on a CPU `StringColumn`

On a GPU, and in compiled graphs:
several_keys orders rows on any keys, and finds equal ones
sorting      chooses between the two algorithms, `static` and `adaptive`
rounds       what `adaptive` does with many values; `ties` draws its keys
on_tensors   what the rest ask of a device, over one of two sets of primitives:
reference/   plain torch, which compiled graphs hold
triton/      Triton, for eager calls on CUDA
"""
