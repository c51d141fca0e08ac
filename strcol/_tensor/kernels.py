"""The kernel interface on torch tensors: primitives around `torch.sort`."""

from __future__ import annotations

from types import ModuleType
from typing import Any, TypeAlias

import numpy as np
import torch
from numpy.typing import NDArray
from torch import Tensor

from strcol import _sampling, _tuning, _vectors
from strcol._keys import Order
from strcol._native import adaptive
from strcol._native.kernels import Dictionary, Ties
from strcol._native.strings import Strings
from strcol._tensor import checks, dispatch, host, masks, static
from strcol._tensor.reference.dictionary import UNCLAIMED

TensorStrings: TypeAlias = Strings[Tensor]

# Each table settles all but the values that collide in it: at most one in eight.
_DICTIONARY_TABLES = 8
_SLOTS_PER_VALUE = 4


class TorchKernels:
    def __init__(self, device: torch.device | str) -> None:
        self._device = torch.device(device)
        self._primitives: ModuleType = dispatch.primitives(torch.empty(0, device=device))

    @property
    def small_tie_rows(self) -> int:
        return _tuning.GPU_SMALL_TIE_ROWS

    def spare_threads(self, rows: int) -> int:
        return 1  # The current stream belongs to the calling thread.

    def asarray(self, vector: Any) -> Tensor:
        return _vectors.to_tensor(vector, self._device).contiguous()

    def to_numpy(self, array: Tensor) -> NDArray[Any]:
        return array.cpu().numpy()

    def adopt(self, strings: Strings[Any]) -> TensorStrings:
        moved = host.to_device(strings, self._device)
        # Tensors come with a true bound, and host arrays with only their buffer's size.
        return moved if isinstance(strings.data, Tensor) else checks.measured(moved)

    def arange(self, size: int) -> Tensor:
        return torch.arange(size, device=self._device)

    def nonzero(self, flags: Tensor) -> Tensor:
        return torch.nonzero(flags)[:, 0]

    def partition(self, first: Tensor, second: Tensor) -> tuple[Tensor, Tensor]:
        return self._primitives.partition(first, second)

    def gather(self, strings: TensorStrings, rows: Tensor) -> TensorStrings:
        if len(rows) == 0:
            return static.gather(strings, rows, 0)
        return self._primitives.gather(strings, rows, None)

    def argsort(self, strings: TensorStrings, order: Order) -> Tensor:
        bounded = strings.max_bytes <= _tuning.STATIC_MAX_BYTES
        if bounded and strings.rows < _tuning.GPU_ADAPTIVE_MIN_ROWS:
            return static.argsort(strings, order)
        return adaptive.argsort(self, strings, order)

    def compare_neighbours(self, strings: TensorStrings, rows: Tensor, order: Order) -> Tensor:
        return self._primitives.compare(strings, rows[:-1], rows[1:], order)

    def compare_to_row(self, strings: TensorStrings, row: int, order: Order) -> Tensor:
        rows = self.arange(strings.rows)
        return self._primitives.compare(strings, rows, rows[row].expand(strings.rows), order)

    def encode(self, strings: TensorStrings) -> Dictionary[Tensor] | None:
        """Only a sample claims slots in the first table: with few values, that settles all rows."""
        limit = _tuning.GPU_DICTIONARY_VALUES
        slots = _SLOTS_PER_VALUE << (limit - 1).bit_length()
        sample = self.asarray(_sampling.sample_rows(strings.rows, limit // 2))
        owners = self._primitives.claim_slots(strings, sample, slots, 0)
        codes = self._primitives.match_slots(strings, None, owners, 0)
        pending = self.nonzero(codes < 0)
        for seed in range(1, _DICTIONARY_TABLES):
            if len(pending) == 0:
                break
            table = self._primitives.claim_slots(strings, pending, slots, seed)
            owners = torch.cat([owners, table])
            if (owners != UNCLAIMED).sum() > limit:
                return None
            matched = self._primitives.match_slots(strings, pending, table, seed)
            codes[pending] = matched + seed * slots
            pending = pending[matched < 0]
        used = self.nonzero(owners != UNCLAIMED)
        return None if len(pending) else Dictionary(codes, used, owners[used])

    def sort_codes(self, dictionary: Dictionary[Tensor], ranks: NDArray[Any]) -> Tensor:
        narrow = np.uint8 if ranks.max() < 2**8 else np.int16 if ranks.max() < 2**15 else np.int32
        used = self.to_numpy(dictionary.used)
        rank_of = np.zeros(used[-1] + 1, narrow)
        rank_of[used] = ranks
        return torch.argsort(self.asarray(rank_of).index_select(0, dictionary.codes), stable=True)

    def split_nulls(self, strings: TensorStrings, nulls_last: bool) -> tuple[Tensor, Ties[Tensor]]:
        start, stop = 0, strings.rows
        if strings.mask is None:
            positions = self.arange(stop)
        else:
            leading = masks.unpack(strings.mask, strings.mask_offset, stop) == nulls_last
            positions, sizes = self.partition(leading, leading)
            start, stop = (0, int(sizes[0])) if nulls_last else (int(sizes[0]), stop)
        return positions, Ties(*self.asarray(np.array([[start], [stop], [0]])))

    def common_prefixes(
        self, strings: TensorStrings, positions: Tensor, ties: Ties[Tensor]
    ) -> Tensor:
        places, ends = self._lay_out(ties)
        return self._primitives.common_prefixes(strings, positions[places], ends, ties.depths)

    def sort_leading_bytes(
        self, strings: TensorStrings, positions: Tensor, ties: Ties[Tensor], descending: bool
    ) -> Ties[Tensor]:
        """All ties go through one sort, each kept together by its number at the top of the key."""
        tie_bits = (ties.total - 1).bit_length()
        needed = tie_bits + 8 * (strings.max_bytes - int(ties.depths.min()))
        dtype = next((d for d in static.KEY_DTYPES if 8 * d.itemsize >= needed), torch.int64)

        places, ends = self._lay_out(ties)
        keys = self._primitives.pack_ties(
            strings, positions[places], ends, ties.depths, tie_bits, dtype, descending
        )
        del places  # The sort is the peak of memory use, so this is rebuilt rather than held.
        keys, moves = torch.sort(keys, stable=True)
        places, _ = self._lay_out(ties)
        # A tie lists its rows in input order, so one that holds every row is the identity.
        is_identity = ties.total == 1 and len(moves) == strings.rows
        positions[places] = moves if is_identity else positions[places][moves]
        del places, moves

        edges = self.nonzero(self._primitives.mark_runs(keys))
        firsts, lasts = edges[0::2].contiguous(), edges[1::2]
        parents = torch.searchsorted(ends, firsts, right=True)
        shifts = (ties.stops - ends)[parents]
        depths = ties.depths[parents] + (8 * dtype.itemsize - tie_bits) // 8
        return Ties(firsts + shifts, lasts + 1 + shifts, depths)

    def sort_by_comparison(
        self, strings: TensorStrings, positions: Tensor, ties: Ties[Tensor], descending: bool
    ) -> None:
        places, ends = self._lay_out(ties)
        largest = int((ties.stops - ties.starts).max())
        run = 1 << (min(largest, self.small_tie_rows) - 1).bit_length()
        rows = positions[places]
        rows = self._primitives.sort_runs(strings, rows, ends, ties.depths, run, descending)
        while run < largest:
            rows = self._primitives.merge_runs(strings, rows, ends, ties.depths, run, descending)
            run *= 2
        positions[places] = rows

    def _lay_out(self, ties: Ties[Tensor]) -> tuple[Tensor | slice, Tensor]:
        """Where the tied rows stand in the permutation, and where each tie ends among them."""
        sizes = ties.stops - ties.starts
        if ties.total == 1:
            return slice(*torch.cat([ties.starts, ties.stops]).tolist()), sizes
        ends = sizes.cumsum(0)
        places = self.arange(int(ends[-1]))
        # repeat_interleave would give each tie one warp, however many rows it has.
        return places.add_((ties.stops - ends)[torch.searchsorted(ends, places, right=True)]), ends
