"""The kernel interface on torch tensors: primitives around `torch.sort`."""

from typing import Any, TypeAlias

import torch
from torch import Tensor

from strcol._core import sampling, tuning
from strcol._core.order import Order
from strcol._core.strings import Strings
from strcol._interop import vectors
from strcol._interop.torch import tensors
from strcol._kernels import dispatch
from strcol._kernels.interface import ABSENT, Dictionary, Ties
from strcol._kernels.reference.packing import KEY_DTYPES

TensorStrings: TypeAlias = Strings[Tensor]

# Each table settles all but the values that collide in it: at most one in eight.
_DICTIONARY_TABLES = 8
_SLOTS_PER_VALUE = 4
_SLOTS_PER_SAMPLED_ROW = 32


class TorchKernels:
    def __init__(self, device: torch.device | str) -> None:
        self._device = torch.device(device)
        self._primitives = dispatch.primitives(torch.empty(0, device=device))

    @property
    def small_tie_rows(self) -> int:
        return tuning.GPU_SMALL_TIE_ROWS

    def asarray(self, vector: Any) -> Tensor:
        return vectors.to_tensor(vector, self._device).contiguous()

    def adopt(self, strings: Strings[Any]) -> TensorStrings:
        moved = tensors.to_device(strings, self._device)
        # Tensors come with a true bound, and host arrays with only their buffer's size.
        return moved if isinstance(strings.data, Tensor) else tensors.measured(moved)

    def arange(self, size: int) -> Tensor:
        return torch.arange(size, device=self._device)

    def nonzero(self, flags: Tensor) -> Tensor:
        return torch.nonzero(flags)[:, 0]

    def gather(self, strings: TensorStrings, rows: Tensor) -> TensorStrings:
        if len(rows) == 0:
            return tensors.no_rows(strings, 0)
        return self._primitives.gather(strings, rows, None)

    def compare_neighbours(self, strings: TensorStrings, rows: Tensor, order: Order) -> Tensor:
        return self._primitives.compare(strings, rows[:-1], rows[1:], order)

    def compare_to_row(self, strings: TensorStrings, row: int, order: Order) -> Tensor:
        rows = self.arange(strings.rows)
        return self._primitives.compare(strings, rows, rows[row].expand(strings.rows), order)

    def argsort_integers(self, values: Tensor) -> Tensor:
        return torch.argsort(values, stable=True)

    def first_places(self, codes: Tensor, size: int, *, backwards: bool) -> Tensor:
        return self._primitives.first_places(codes, size, backwards)

    def sample_codes(self, strings: TensorStrings, rows: Tensor) -> Tensor:
        """A row that collides with another value is counted as a value of its own."""
        slots = _SLOTS_PER_SAMPLED_ROW << len(rows).bit_length()
        owners = self._primitives.claim_slots(strings, rows, slots, 0)
        codes = self._primitives.match_slots(strings, rows, owners, 0)
        return torch.where(codes < 0, ~rows, codes)

    def encode(self, strings: TensorStrings) -> Dictionary[Tensor] | None:
        """Only a sample claims slots in the first table: with few values, that settles all rows."""
        limit = tuning.GPU_DICTIONARY_VALUES
        slots = _SLOTS_PER_VALUE << (limit - 1).bit_length()
        sample = self.asarray(sampling.sample_rows(strings.rows, limit // 2))
        owners = self._primitives.claim_slots(strings, sample, slots, 0)
        codes = self._primitives.match_slots(strings, None, owners, 0)
        pending = self.nonzero(codes < 0)
        for seed in range(1, _DICTIONARY_TABLES):
            if len(pending) == 0:
                break
            table = self._primitives.claim_slots(strings, pending, slots, seed)
            owners = torch.cat([owners, table])
            if (owners != ABSENT).sum() > limit:
                return None
            matched = self._primitives.match_slots(strings, pending, table, seed)
            codes[pending] = matched + seed * slots
            pending = pending[matched < 0]
        used = self.nonzero(owners != ABSENT)
        return None if len(pending) else Dictionary(codes, used, owners[used], len(owners))

    def sort_codes(self, dictionary: Dictionary[Tensor], ranks: Tensor) -> Tensor:
        count = len(ranks)
        narrow = torch.uint8 if count <= 2**8 else torch.int16 if count <= 2**15 else torch.int32
        rank_of = ranks.new_zeros(dictionary.size, dtype=narrow)
        rank_of[dictionary.used] = ranks.to(narrow)
        return self.argsort_integers(rank_of.index_select(0, dictionary.codes))

    def is_valid(self, strings: TensorStrings) -> Tensor | None:
        return tensors.is_valid(strings)

    def common_prefixes(
        self, strings: TensorStrings, positions: Tensor, ties: Ties[Tensor]
    ) -> Tensor:
        layout = _Layout(ties)
        rows = positions[layout.places()]
        return self._primitives.common_prefixes(strings, rows, layout.ends, ties.depths)

    def sort_leading_bytes(
        self, strings: TensorStrings, positions: Tensor, ties: Ties[Tensor], descending: bool
    ) -> Ties[Tensor]:
        """All ties go through one sort, each kept together by its number at the top of the key."""
        layout, tie_bits = _Layout(ties), (ties.total - 1).bit_length()
        needed = tie_bits + 8 * (strings.max_bytes - layout.least_depth)
        dtype = next((d for d in KEY_DTYPES if 8 * d.itemsize >= needed), torch.int64)

        places, ends = layout.places(), layout.ends
        keys = self._primitives.pack_ties(
            strings, positions[places], ends, ties.depths, tie_bits, dtype, descending
        )
        del places  # The sort is the peak of memory use, so this is rebuilt rather than held.
        keys, moves = torch.sort(keys, stable=True)
        places = layout.places()
        # A tie lists its rows in input order, so one that holds every row is the identity.
        is_identity = ties.total == 1 and len(moves) == strings.rows
        positions[places] = moves if is_identity else positions[places][moves]
        del places, moves

        edges = self.nonzero(self._primitives.mark_runs(keys))
        firsts, lasts = edges[0::2].contiguous(), edges[1::2]
        parents = torch.searchsorted(ends, firsts, right=True)
        shifts = layout.shifts[parents]
        depths = ties.depths[parents] + (8 * dtype.itemsize - tie_bits) // 8
        return Ties(firsts + shifts, lasts + 1 + shifts, depths)

    def sort_by_comparison(
        self, strings: TensorStrings, positions: Tensor, ties: Ties[Tensor], descending: bool
    ) -> None:
        layout = _Layout(ties)
        places, ends, largest = layout.places(), layout.ends, layout.largest
        run = 1 << (min(largest, self.small_tie_rows) - 1).bit_length()
        rows = positions[places]
        rows = self._primitives.sort_runs(strings, rows, ends, ties.depths, run, descending)
        while run < largest:
            rows = self._primitives.merge_runs(strings, rows, ends, ties.depths, run, descending)
            run *= 2
        positions[places] = rows


class _Layout:
    """Ties laid end to end, as the primitives take them. Measuring them is one read-back."""

    def __init__(self, ties: Ties[Tensor]) -> None:
        sizes = ties.stops - ties.starts
        self.ends = sizes.cumsum(0)
        self.shifts = ties.stops - self.ends  # from a tied row's number to its place
        figures = torch.stack([self.ends[-1], ties.starts[0], sizes.max(), ties.depths.min()])
        self.rows, self.first, self.largest, self.least_depth = figures.tolist()

    def places(self) -> Tensor | slice:
        """Where the tied rows stand in the permutation."""
        if len(self.ends) == 1:
            return slice(self.first, self.first + self.rows)
        numbers = torch.arange(self.rows, device=self.ends.device)
        # repeat_interleave would give each tie one warp, however many rows it has.
        return numbers.add_(self.shifts[torch.searchsorted(self.ends, numbers, right=True)])
