"""The order of rows on any keys. Each key sorts only the rows that those before it leave tied."""

from typing import Any

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc
from numpy.typing import NDArray

from strcol._core import tuning
from strcol._core.order import Order
from strcol._interop.arrow import buffers
from strcol._interop.arrow.keys import rank_by_arrow
from strcol._kernels.cpu.comparing import ArrowKeys
from strcol._kernels.cpu.encoding import encode_to_sort
from strcol._kernels.cpu.interface import (
    Batch,
    Flags,
    Kernels,
    Rows,
    StringKey,
    is_one_tie,
    one_tie,
)
from strcol._kernels.cpu.refining import refine, ties_of
from strcol._kernels.cpu.words import IntegerWords, StringWords
from strcol._kernels.integers import integer_keys

_COUNTED_SPAN = 4096  # Arrow sorts by counting if the values lie this close together.


def argsort(kernels: Kernels, keys: ArrowKeys, *, has_many_values: bool = False) -> Rows:
    """`has_many_values` says that a lone key of strings is known not to suit a dictionary."""
    rows = len(keys[0].column)
    if len(keys) > 1:
        return _order(kernels, keys, needs_runs=False).rows
    array, order = buffers.contiguous(keys[0].column), keys[0].order
    if kernels.prefers_comparison(rows):
        return _by_arrow(array, order)
    ordering = _Ordering(kernels, rows)
    (ordering.by_strings if has_many_values else ordering.by_column)(array, order, needs_runs=False)
    return ordering.runs.rows


def runs(kernels: Kernels, keys: ArrowKeys) -> Batch:
    """The stable order, with its runs of equal rows as ties."""
    return _order(kernels, keys, needs_runs=True)


def ranks_of(kernels: Kernels, values: pa.Array, order: Order) -> NDArray[Any]:
    """Numbers that order as these strings do, and at most count them, in the narrowest type."""
    if len(values) < tuning.DICTIONARY_MIN_ROWS:
        (ranks,) = _folded(rank_by_arrow(values), "i", values, order)
        ranks = ranks - ranks.min()
    else:
        ordering = _Ordering(kernels, len(values))
        ordering.by_strings(values, order, needs_runs=True)
        ranks = np.empty(len(values), np.int64)
        ranks[ordering.runs.rows] = ordering.runs.begins[:-1].cumsum() - 1
    return ranks.astype(np.min_scalar_type(ranks.max()))


def as_integers(array: pa.Array, order: Order) -> list[NDArray[Any]]:
    """Numbers as one or two keys of ascending integers, with their nulls among them."""
    dtype = buffers.numpy_dtype(array.type)
    return _folded(buffers.values_of(array, f"i{dtype.itemsize}"), dtype.kind, array, order)


def _folded(bits: NDArray[Any], kind: str, array: pa.Array, order: Order) -> list[NDArray[Any]]:
    valid = buffers.valid_flags(array) if array.null_count else None
    return [key.column for key in integer_keys(bits, kind, valid, order)]


def _order(kernels: Kernels, keys: ArrowKeys, *, needs_runs: bool) -> Batch:
    ordering = _Ordering(kernels, len(keys[0].column))
    for number, (column, order) in enumerate(keys, start=1):
        if ordering.begins.all():
            break
        ordering.by_column(
            buffers.contiguous(column), order, needs_runs=needs_runs or number < len(keys)
        )
    return ordering.runs


class _Ordering:
    """An order under way. At first all rows tie."""

    def __init__(self, kernels: Kernels, rows: int) -> None:
        self._kernels, self.begins = kernels, one_tie(rows)
        self._rows: Rows | None = None  # A counting sort has no use for the input order.

    @property
    def runs(self) -> Batch:
        if self._rows is None:
            self._rows = np.arange(len(self.begins) - 1)
        return Batch(self._rows, self.begins)

    def by_column(self, array: pa.Array, order: Order, *, needs_runs: bool) -> None:
        # A dictionary is of the whole column, so it is no use once few rows tie.
        is_mostly_tied = 2 * np.count_nonzero(self.begins) < len(array)
        if not buffers.has_offsets(array.type):
            for values in as_integers(array, order):
                self.by_integers(values)
        elif is_mostly_tied and (encoded := encode_to_sort(self._kernels, array)):
            self.by_integers(encoded.look_up(ranks_of(self._kernels, encoded.values, order)))
        else:
            self.by_strings(array, order, needs_runs=needs_runs)

    def by_integers(self, values: NDArray[Any]) -> None:
        least = values.min()
        if (span := int(values.max()) - int(least)) < _COUNTED_SPAN and is_one_tie(self.begins):
            # One pass of Arrow's counting sort is quicker than a split.
            values = np.subtract(values, least, dtype=np.min_scalar_type(span), casting="unsafe")
            self._rows = _by_arrow(buffers.from_numpy(values), Order())
            each = np.arange(span + 1, dtype=values.dtype)
            self.begins[values.searchsorted(each, sorter=self._rows)] = True
        else:
            refine(
                self._kernels, IntegerWords(self._kernels, values), self.runs, ties_of(self.runs)
            )

    def by_strings(self, array: pa.Array, order: Order, *, needs_runs: bool) -> None:
        if array.null_count:
            self._by_flags(buffers.valid_flags(array) != order.nulls_last)
        ties = ties_of(self.runs)
        if array.null_count:
            ties = ties.select(buffers.are_valid(array, self.runs.rows[ties.starts]))
        key = StringKey(array, buffers.to_strings(array), order.descending, needs_runs)
        refine(self._kernels, StringWords(self._kernels, key), self.runs, ties)

    def _by_flags(self, is_later: Flags) -> None:
        if not is_one_tie(self.begins):
            self.by_integers(is_later.view(np.uint8))
            return
        earlier = (~is_later).nonzero()[0]
        self._rows = np.concatenate([earlier, is_later.nonzero()[0]])
        self.begins[len(earlier)] = True


def _by_arrow(array: pa.Array, order: Order) -> Rows:
    positions = buffers.values_of(pc.array_sort_indices(array, order=order.name), np.int64)
    return positions if order.nulls_last else np.roll(positions, array.null_count)
