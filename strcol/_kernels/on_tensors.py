"""What the adaptive sort and the native engine ask of a device, over its primitives."""

from typing import Any, NamedTuple, TypeAlias

import torch
from torch import Tensor

from strcol._core import tuning
from strcol._core.order import Order
from strcol._core.strings import Strings
from strcol._interop import vectors
from strcol._interop.torch import tensors
from strcol._kernels import dispatch
from strcol._kernels.reference.dictionary import ABSENT

TensorStrings: TypeAlias = Strings[Tensor]

# Each table settles all but the values that collide in it: at most one in eight.
_DICTIONARY_TABLES = 8
_SLOTS_PER_VALUE = 4
_SLOTS_PER_SAMPLED_ROW = 32


class Dictionary(NamedTuple):
    """Rows share a code just if they are equal, or all null."""

    codes: Tensor  # int32 [rows]
    used: Tensor  # int64 [values]: each code that occurs
    examples: Tensor  # int64 [values]: a row that holds it
    size: int  # every code is less


class TorchKernels:
    def __init__(self, device: torch.device | str) -> None:
        self._device = torch.device(device)
        self._primitives = dispatch.primitives(torch.empty(0, device=device))

    def asarray(self, vector: Any) -> Tensor:
        """Bring positions or a mask to this device."""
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
        """Copy rows into an exact buffer. Offsets start at 0, and nulls span no bytes."""
        if len(rows) == 0:
            return tensors.no_rows(strings, 0)
        return self._primitives.gather(strings, rows, None)

    def compare_neighbours(self, strings: TensorStrings, rows: Tensor, order: Order) -> Tensor:
        """int8 [len(rows) - 1]: -1, 0 or 1 as `rows[i]` precedes, ties or follows `rows[i + 1]`."""
        return self._primitives.compare(strings, rows[:-1], rows[1:], order)

    def compare_to_row(self, strings: TensorStrings, row: int, order: Order) -> Tensor:
        """int8 [rows]: -1, 0 or 1 as each row precedes, ties or follows `row`."""
        rows = self.arange(strings.rows)
        return self._primitives.compare(strings, rows, rows[row].expand(strings.rows), order)

    def argsort_integers(self, values: Tensor) -> Tensor:
        return torch.argsort(values, stable=True)

    def first_places(self, codes: Tensor, size: int, *, backwards: bool) -> Tensor:
        """int64 [size]: how far from the start, or the end, each code first is; or `ABSENT`."""
        return self._primitives.first_places(codes, size, backwards)

    def sample_codes(self, strings: TensorStrings, rows: Tensor) -> Tensor:
        """Codes to count a few rows' values by. One that collides counts as a value of its own."""
        slots = _SLOTS_PER_SAMPLED_ROW << len(rows).bit_length()
        owners = self._primitives.claim_slots(strings, rows, slots, 0)
        codes = self._primitives.match_slots(strings, rows, owners, 0)
        return torch.where(codes < 0, ~rows, codes)

    def encode(self, strings: TensorStrings) -> Dictionary | None:
        """Give each row a code, or give up as soon as there prove to be too many values."""
        limit = min(strings.rows // tuning.ROWS_PER_VALUE + 1, tuning.GPU_DICTIONARY_VALUES)
        slots = _SLOTS_PER_VALUE << (limit - 1).bit_length()
        # Only a sample claims slots in the first table. That shows whether values are few, and if
        # they are very few it settles all rows.
        sample = torch.arange(0, strings.rows, strings.rows // limit | 1, device=self._device)
        owners = self._primitives.claim_slots(strings, sample, slots, 0)
        used = self.nonzero(owners != ABSENT)
        if len(used) > tuning.FEW_VALUES_SHARE * len(sample):
            return None
        codes = self._primitives.match_slots(strings, None, owners, 0)
        pending = self.nonzero(codes < 0)
        for seed in range(1, _DICTIONARY_TABLES):
            if len(pending) == 0:
                break
            table = self._primitives.claim_slots(strings, pending, slots, seed)
            owners = torch.cat([owners, table])
            if len(used := self.nonzero(owners != ABSENT)) > limit:
                return None
            matched = self._primitives.match_slots(strings, pending, table, seed)
            codes[pending] = matched + seed * slots
            pending = pending[matched < 0]
        return None if len(pending) else Dictionary(codes, used, owners[used], len(owners))

    def sort_codes(self, dictionary: Dictionary, by_value: Tensor) -> Tensor:
        """The stable order of the rows, given that of the dictionary's examples."""
        count = len(by_value)
        narrow = torch.uint8 if count <= 2**8 else torch.int16 if count <= 2**15 else torch.int32
        rank_of = by_value.new_empty(dictionary.size, dtype=narrow)
        rank_of[dictionary.used[by_value]] = torch.arange(count, dtype=narrow, device=self._device)
        return self.argsort_integers(rank_of.index_select(0, dictionary.codes))
