"""The order of rows, and which of them are equal, on any number of keys."""

import math
from collections.abc import Sequence
from itertools import pairwise
from typing import Any

from strcol._core import tuning
from strcol._core.options import End
from strcol._core.strings import Strings
from strcol._kernels import comparing, sorting
from strcol._kernels.comparing import NativeKey, pick
from strcol._kernels.on_tensors import TorchKernels
from strcol._kernels.reference.dictionary import ABSENT


def argsort(kernels: TorchKernels, keys: Sequence[NativeKey]) -> Any:
    """A leading key that would leave most rows tied is sorted last instead, stably."""
    leading, most = 0, min(len(keys) - 1, tuning.MAX_LEADING_KEYS)
    while leading < most and _mostly_ties(kernels, keys[leading]):
        leading += 1
    positions = _sort_then_break_ties(kernels, keys[leading:])
    for key in reversed(keys[:leading]):
        positions = positions[_order(kernels, pick(kernels, key, positions))]
    return positions


def runs(kernels: TorchKernels, keys: Sequence[NativeKey]) -> tuple[Any, Any]:
    """The order, and flags [rows + 1] for the edges of its runs of equal rows."""
    positions = argsort(kernels, keys).long()
    signs = (comparing.neighbours(kernels, key, positions) for key in keys)
    begins = kernels.arange(len(positions) + 1) >= 0
    begins[1:-1] = comparing.first_difference(signs) != 0
    return positions, begins


def unique_rows(kernels: TorchKernels, keys: Sequence[NativeKey], keep: End) -> Any:
    """By hashing if the keys have few values, and otherwise by a sort."""
    coded = _codes(kernels, keys)
    if coded is None:
        return _ends_of_runs(kernels, keys, keep)
    codes, size = coded
    places = kernels.first_places(codes, size, backwards=keep == "last")
    places = places[places != ABSENT]
    rows = len(codes) - 1 - places if keep == "last" else places
    return rows.sort().values


def _order(kernels: TorchKernels, key: NativeKey) -> Any:
    if isinstance(key.column, Strings):
        return sorting.argsort(kernels, key.column, key.order)
    return kernels.argsort_integers(key.column)


def _mostly_ties(kernels: TorchKernels, key: NativeKey) -> bool:
    """If each row has one equal, a sample of this size holds 18 equal pairs."""
    rows = comparing.count(key)
    if rows < tuning.DICTIONARY_MIN_ROWS:
        return False
    counts = comparing.sample_counts(kernels, key, 6 * math.isqrt(rows))
    return bool((counts * (counts - 1) // 2).sum() >= 18 * tuning.EQUALS_PER_ROW)


def _sort_then_break_ties(kernels: TorchKernels, keys: Sequence[NativeKey]) -> Any:
    """Each later key sorts only the rows that the earlier ones leave tied."""
    rows = positions = _order(kernels, keys[0])
    if len(keys) == 1:
        return positions
    places = kernels.arange(len(positions))  # where `rows` stand in `positions`
    begins_tie = places == 0
    for earlier, key in pairwise(keys):
        begins_tie[1:] |= comparing.neighbours(kernels, earlier, rows) != 0
        is_tied = ~begins_tie
        is_tied[:-1] |= ~begins_tie[1:]
        tied = kernels.nonzero(is_tied)
        if len(tied) == 0:
            break
        places, rows, begins_tie = places[tied], rows[tied], begins_tie[tied]
        moves = _order(kernels, pick(kernels, key, rows))
        rows = rows[moves[kernels.argsort_integers(begins_tie.cumsum(0)[moves])]]
        positions[places] = rows
    return positions


def _ends_of_runs(kernels: TorchKernels, keys: Sequence[NativeKey], keep: End) -> Any:
    """A stable sort leaves each value's first and last row at the ends of its run."""
    positions, begins = runs(kernels, keys)
    kept = positions >= 0
    kept[positions] = begins[:-1] if keep == "first" else begins[1:]
    return kernels.nonzero(kept)


def _codes(kernels: TorchKernels, keys: Sequence[NativeKey]) -> tuple[Any, int] | None:
    """A code for each distinct row, and a bound on them; None unless it is far below the rows."""
    codes, size, rows = None, 1, comparing.count(keys[0])
    if rows < tuning.DICTIONARY_MIN_ROWS:
        return None
    for key in keys:
        if not isinstance(key.column, Strings):
            low = int(key.column.min())
            width = int(key.column.max()) - low + 1
            more = key.column - (kernels.arange(1) + low)  # An array, so that this is int64.
        elif (dictionary := kernels.encode(key.column)) is None:
            return None
        elif len(keys) == 1:
            return dictionary.codes, dictionary.size
        else:
            width, numbers = len(dictionary.used), kernels.arange(dictionary.size)
            numbers[dictionary.used] = kernels.arange(width)
            more = numbers[dictionary.codes]
        if (size := size * width) > rows // 2:
            return None
        codes = more if codes is None else codes * width + more
    return codes, size
