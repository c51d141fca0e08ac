"""Load the kernels for NumPy arrays on first use, since importing numba takes a second."""

import functools
from typing import TYPE_CHECKING

from strcol._core.loading import importing, uninterrupted

if TYPE_CHECKING:
    from strcol._kernels.numba.launchers import CpuKernels


@functools.cache
def cpu_kernels() -> "CpuKernels":
    with importing, uninterrupted():
        from strcol._kernels.numba.launchers import CpuKernels

    return CpuKernels()
