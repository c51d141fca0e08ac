"""The CPU kernels: numba loops around NumPy's vector sort."""
