"""The adaptive sort: stable, for any length, and only as much work as the data needs."""

from __future__ import annotations

from collections.abc import Iterable, Sequence

import numpy as np

from strcol import _sampling, _tuning
from strcol._keys import Order
from strcol._native.kernels import ALL_EQUAL, Kernels, Ties
from strcol._native.strings import Array, Strings


def argsort(kernels: Kernels[Array], strings: Strings[Array], order: Order) -> Array:
    if is_sorted(kernels, [(strings, order)]):
        return kernels.arange(strings.rows)
    if _sample_shows_few_values(kernels, strings):
        positions = _sort_by_dictionary(kernels, strings, order)
        if positions is not None:
            return positions
    return _sort_by_bytes(kernels, strings, order)


def is_sorted(kernels: Kernels[Array], keys: Sequence[tuple[Strings[Array], Order]]) -> bool:
    """Compare neighbours in ever larger blocks, and stop at the first block with a descent."""
    last = keys[0][0].rows - 1
    start, size = 0, _tuning.FIRST_BLOCK_ROWS
    while start < last:
        stop = min(start + size, last)
        block = kernels.arange(stop + 1 - start)
        signs = first_difference(
            kernels.compare_neighbours(strings.slice(start, stop + 1), block, order)
            for strings, order in keys
        )
        if (signs > 0).any():
            return False
        start, size = stop, min(size * 32, _tuning.MAX_BLOCK_ROWS)
    return True


def first_difference(signs_by_key: Iterable[Array]) -> Array:
    """Combine comparisons on several keys: the first key that does not tie decides."""
    remaining = iter(signs_by_key)
    decided = next(remaining)
    for signs in remaining:
        decided += signs * (decided == 0)
    return decided


def _sample_shows_few_values(kernels: Kernels[Array], strings: Strings[Array]) -> bool:
    if strings.rows < _tuning.DICTIONARY_MIN_ROWS:
        return False
    size = min(_tuning.SAMPLE_ROWS, max(1, strings.rows // 32))
    sample = kernels.gather(strings, kernels.asarray(_sampling.sample_rows(strings.rows, size)))
    dictionary = kernels.encode(sample)
    return dictionary is not None and _sampling.shows_few_values(len(dictionary.used), size)


def _sort_by_dictionary(
    kernels: Kernels[Array], strings: Strings[Array], order: Order
) -> Array | None:
    """Sort only the distinct values, and then the rows by their value's rank."""
    dictionary = kernels.encode(strings)
    if dictionary is None:
        return None
    values = kernels.gather(strings, dictionary.examples)
    by_value = _sort_by_bytes(kernels, values, order)
    differs = kernels.to_numpy(kernels.compare_neighbours(values, by_value, order)) != 0
    ranks = np.zeros(values.rows, np.int64)
    ranks[kernels.to_numpy(by_value)[1:]] = np.cumsum(differs)
    return kernels.sort_codes(dictionary, ranks)


def _sort_by_bytes(kernels: Kernels[Array], strings: Strings[Array], order: Order) -> Array:
    """Sort by the leading bytes, and return only to the rows that those leave tied."""
    positions, ties = kernels.split_nulls(strings, order.nulls_last)
    for _ in range(_tuning.MAX_ROUNDS):
        is_large = ties.stops - ties.starts > kernels.small_tie_rows
        large = _where(kernels, ties, is_large)
        if large.total == 0:
            break
        if large.total < ties.total:
            small = _where(kernels, ties, ~is_large)
            kernels.sort_by_comparison(strings, positions, small, order.descending)
        ties = large._replace(depths=kernels.common_prefixes(strings, positions, large))
        ties = _where(kernels, ties, ties.depths != ALL_EQUAL)
        if ties.total:
            ties = kernels.sort_leading_bytes(strings, positions, ties, order.descending)
    if ties.total:
        kernels.sort_by_comparison(strings, positions, ties, order.descending)
    return positions


def _where(kernels: Kernels[Array], ties: Ties[Array], keep: Array) -> Ties[Array]:
    """Indexing by `keep` itself would read its count back from a GPU once for each field."""
    kept = kernels.nonzero(keep)
    return ties if len(kept) == ties.total else Ties(*(field[kept] for field in ties))
