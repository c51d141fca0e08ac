"""Prefix sums across programs, without one program waiting for another.

One kernel leaves a total for each block, and the next adds up the totals before its own block.
"""

import triton
import triton.language as tl
from torch import Tensor

# Up to this many totals are added up in one load by every program, which saves a scan's launches.
# Each size is compiled apart; with the smaller, a thread loads one total.
DIRECT_BLOCKS = (256, 1024)


def prepare(totals: Tensor) -> tuple[Tensor, int]:
    """Return the totals for `sum_before`, and its `DIRECT`. Rows of `totals` are separate sums."""
    for direct in DIRECT_BLOCKS:
        if totals.shape[-1] <= direct:
            return totals, direct
    return totals.cumsum(-1), 0


@triton.jit
def sum_before(totals_ptr: tl.tensor, block: tl.tensor, DIRECT: tl.constexpr) -> tl.tensor:
    if DIRECT > 0:
        earlier = tl.arange(0, DIRECT)
        total = tl.sum(tl.load(totals_ptr + earlier, earlier < block, other=0), 0)
    else:
        total = tl.load(totals_ptr + block - 1, block > 0, other=0)
    return total
