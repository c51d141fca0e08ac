"""The prior design and its exact-compaction baseline, written from their published description.

The source is pull requests 1271 and 1272 of NVIDIA's structured-data-models. Two choices favour it
here: its length bound is exact, where the original rounds up, and it carries no validity.
"""

from __future__ import annotations

import torch
from torch import Tensor

from bench.cuda.data import Packed

WORD_BYTES = 7
# A byte is stored plus one, so that zero can mean "past the end".
SYMBOL_BITS = 9


def _words(column: Packed, max_bytes: int) -> Tensor:
    """int64 [rows, words], first byte on top."""
    device = column.data.device
    words = -(-max_bytes // WORD_BYTES)
    sources = column.offsets[:-1, None] + torch.arange(words * WORD_BYTES, device=device)
    symbols = column.data[sources.clamp(max=len(column.data) - 1)].long() + 1
    symbols = torch.where(sources < column.offsets[1:, None], symbols, 0)
    shifts = SYMBOL_BITS * torch.arange(WORD_BYTES - 1, -1, -1, device=device)
    return (symbols.view(-1, words, WORD_BYTES) << shifts).sum(2)


def _selected_offsets(offsets: Tensor, positions: Tensor) -> Tensor:
    lengths = offsets[positions + 1] - offsets[positions]
    return torch.nn.functional.pad(lengths.cumsum(0), (1, 0))


def bounded_gather(column: Packed, positions: Tensor, capacity: int) -> Packed:
    """Each output byte finds its row by binary search, so no size is read back."""
    offsets = _selected_offsets(column.offsets, positions)
    places = torch.arange(capacity, device=offsets.device)
    owners = (torch.searchsorted(offsets, places, right=True) - 1).clamp(max=len(positions) - 1)
    sources = column.offsets[positions[owners]] + places - offsets[owners]
    data = column.data[sources.clamp(max=len(column.data) - 1)]
    return Packed(offsets, torch.where(places < offsets[-1], data, 0))


def sort(column: Packed, max_bytes: int) -> Packed:
    *earlier, last = _words(column, max_bytes).unbind(1)
    order = last.argsort(stable=True)
    for word in reversed(earlier):
        order = order[word[order].argsort(stable=True)]
    return bounded_gather(column, order, len(column.data))


def take(column: Packed, positions: Tensor, max_bytes: int) -> Packed:
    return bounded_gather(column, positions, len(positions) * max_bytes)


@torch.library.custom_op("strcol_bench::compact", mutates_args=())
def _compact(offsets: Tensor, data: Tensor, positions: Tensor) -> tuple[Tensor, Tensor]:
    selected = _selected_offsets(offsets, positions)
    total = int(selected[-1])
    shifts = (offsets[positions] - selected[:-1]).repeat_interleave(
        selected.diff(), output_size=total
    )
    return selected, data[shifts + torch.arange(total, device=data.device)]


@_compact.register_fake
def _compact_shapes(offsets: Tensor, data: Tensor, positions: Tensor) -> tuple[Tensor, Tensor]:
    total = torch.library.get_ctx().new_dynamic_size()
    return positions.new_empty(positions.shape[0] + 1), data.new_empty(total)


def exact_compaction(column: Packed, positions: Tensor) -> Packed:
    """Read the size back and allocate exactly that, behind a registered operator."""
    return Packed(*_compact(column.offsets, column.data, positions))
