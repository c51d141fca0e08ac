"""Load numba's kernels on first use, since importing numba takes a second."""

import functools
from typing import TYPE_CHECKING

from strcol._core.loading import importing, uninterrupted

if TYPE_CHECKING:
    from strcol._kernels.numba.launchers import NumbaKernels


@functools.cache
def numba_kernels() -> "NumbaKernels":
    with importing, uninterrupted():
        from strcol._kernels.numba.launchers import NumbaKernels

    return NumbaKernels()
