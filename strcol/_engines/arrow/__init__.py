"""The Arrow engine: pyarrow's and NumPy's kernels on the host, without torch or numba."""
