"""Prefix sums across programs, without one program waiting for another.

One kernel leaves a total for each block, and the next adds up the totals before its own block.
"""

import triton
import triton.language as tl
from torch import Tensor

# Up to this many totals are added up in one load by every program, which saves a scan's launches.
DIRECT_BLOCKS = 1024


def prepare(totals: Tensor) -> tuple[Tensor, int]:
    """Return the totals for `sum_before`, and its `DIRECT`. Rows of `totals` are separate sums."""
    if totals.shape[-1] <= DIRECT_BLOCKS:
        return totals, DIRECT_BLOCKS
    return totals.cumsum(-1), 0


@triton.jit
def sum_before(totals_ptr: tl.tensor, block: tl.tensor, DIRECT: tl.constexpr) -> tl.tensor:
    if DIRECT > 0:
        earlier = tl.arange(0, DIRECT)
        total = tl.sum(tl.load(totals_ptr + earlier, earlier < block, other=0), 0)
    else:
        total = tl.load(totals_ptr + block - 1, block > 0, other=0)
    return total
