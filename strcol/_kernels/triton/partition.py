"""A stable three-way partition in two launches: count each block's runs, then scatter."""

import torch
import triton
import triton.language as tl
from torch import Tensor

from strcol._core import tuning
from strcol._kernels.triton import scan
from strcol._kernels.triton.access import lanes
from strcol._kernels.triton.launching import Kernel, blocks
from strcol._kernels.triton.scan import sum_before


@triton.jit
def _load_runs(
    first_ptr: tl.tensor, second_ptr: tl.tensor, rows: tl.tensor, live: tl.tensor
) -> tl.tuple:
    """1 or 0: whether each row is in the first run, and whether it is in the second."""
    one = (tl.load(first_ptr + rows, live, other=0) != 0).to(tl.int32)
    two = (tl.load(second_ptr + rows, live, other=0) != 0).to(tl.int32)
    return one, two * (1 - one)


@Kernel
def _count_kernel(
    first_ptr: tl.tensor,
    second_ptr: tl.tensor,
    count: tl.int64,
    totals_ptr: tl.tensor,
    BLOCK: tl.constexpr,
) -> None:
    rows = lanes(BLOCK)
    one, two = _load_runs(first_ptr, second_ptr, rows, rows < count)
    tl.store(totals_ptr + tl.program_id(0), tl.sum(one, 0).to(tl.int64))
    tl.store(totals_ptr + tl.num_programs(0) + tl.program_id(0), tl.sum(two, 0).to(tl.int64))


@Kernel
def _scatter_kernel(
    first_ptr: tl.tensor,
    second_ptr: tl.tensor,
    count: tl.int64,
    totals_ptr: tl.tensor,
    positions_ptr: tl.tensor,
    sizes_ptr: tl.tensor,
    DIRECT: tl.constexpr,
    BLOCK: tl.constexpr,
) -> None:
    rows, block, programs = lanes(BLOCK), tl.program_id(0), tl.num_programs(0)
    one, two = _load_runs(first_ptr, second_ptr, rows, rows < count)
    ones = sum_before(totals_ptr, block, DIRECT) + tl.cumsum(one, 0)
    twos = sum_before(totals_ptr + programs, block, DIRECT) + tl.cumsum(two, 0)
    all_ones = sum_before(totals_ptr, programs, DIRECT)
    all_twos = sum_before(totals_ptr + programs, programs, DIRECT)
    later = tl.where(two != 0, twos - 1, all_twos + rows - ones - twos)
    tl.store(positions_ptr + tl.where(one != 0, ones - 1, all_ones + later), rows, rows < count)
    tl.store(sizes_ptr + rows, tl.where(rows == 0, all_ones, all_twos), rows < 2)


def partition(first: Tensor, second: Tensor) -> tuple[Tensor, Tensor]:
    count, block = len(first), tuning.GPU_BLOCK
    programs = max(1, blocks(count, block))
    positions = first.new_empty(count, dtype=torch.int64)
    sizes, totals = positions.new_empty(2), positions.new_empty((2, programs))
    first, second = first.view(torch.uint8), second.view(torch.uint8)
    _count_kernel.launch(programs, first, second, count, totals, BLOCK=block)
    totals, direct = scan.prepare(totals)
    _scatter_kernel.launch(
        programs, first, second, count, totals, positions, sizes, DIRECT=direct, BLOCK=block
    )
    return positions, sizes
