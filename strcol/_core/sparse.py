"""Find the few true flags among many."""

import numpy as np
from numpy.typing import NDArray

from strcol._core import tuning

_NUMPY_SPARSE_SHARE = 0.1  # Up to this, `nonzero` branches, and mispredicts at each true flag.


def true_places(flags: NDArray[np.bool_]) -> NDArray[np.int64]:
    """As `np.flatnonzero`. Groups of eight with no true flag are dropped, so the rest are dense."""
    is_short = len(flags) < tuning.CPU_PACKED_FLAGS
    if is_short or np.count_nonzero(flags) > _NUMPY_SPARSE_SHARE * len(flags):
        return flags.nonzero()[0]
    groups = np.packbits(flags)
    used = (groups != 0).nonzero()[0]
    found = np.unpackbits(groups.take(used)).view(np.bool_).nonzero()[0]
    places = (used << 3).take(found >> 3)
    places += found & 7
    return places
