"""The adaptive sort: stable, for any length, and only as much work as the data needs."""

import numpy as np

from strcol._core import sampling, tuning
from strcol._core.order import Key, Order
from strcol._core.strings import Array, Strings
from strcol._kernels import comparing
from strcol._kernels.interface import ALL_EQUAL, Dictionary, Kernels, Ties


def argsort(kernels: Kernels[Array], strings: Strings[Array], order: Order) -> Array:
    key = Key(strings, order)
    if comparing.is_sorted(kernels, [key]):
        return kernels.arange(strings.rows)
    if shows_few_values(kernels, key) and (dictionary := kernels.encode(strings)) is not None:
        return _sort_by_dictionary(kernels, strings, dictionary, order)
    return _sort_by_bytes(kernels, strings, order)


def shows_few_values(kernels: Kernels[Array], key: comparing.NativeKey) -> bool:
    rows = comparing.count(key)
    if rows < tuning.DICTIONARY_MIN_ROWS:
        return False
    counts = comparing.sample_counts(kernels, key, min(tuning.SAMPLE_ROWS, -(-rows // 32)))
    return sampling.shows_few_values(counts, rows, tuning.FEW_VALUES)


def _sort_by_dictionary(
    kernels: Kernels[Array], strings: Strings[Array], dictionary: Dictionary[Array], order: Order
) -> Array:
    """Sort only the distinct values, and then the rows by their value's rank."""
    values = kernels.gather(strings, dictionary.examples)
    by_value = _sort_by_bytes(kernels, values, order)
    ranks = by_value * 0
    ranks[by_value[1:]] = (kernels.compare_neighbours(values, by_value, order) != 0).cumsum(0)
    return kernels.sort_codes(dictionary, ranks)


def _sort_by_bytes(kernels: Kernels[Array], strings: Strings[Array], order: Order) -> Array:
    """Sort by the leading bytes, and return only to the rows that those leave tied."""
    positions, ties = _place_nulls(kernels, strings, order.nulls_last)
    for _ in range(tuning.MAX_ROUNDS if strings.rows > kernels.small_tie_rows else 0):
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


def _place_nulls(
    kernels: Kernels[Array], strings: Strings[Array], nulls_last: bool
) -> tuple[Array, Ties[Array]]:
    """A permutation with the nulls in their final places, and the other rows as one tie."""
    positions, start, stop = kernels.arange(strings.rows), 0, strings.rows
    if (valid := kernels.is_valid(strings)) is not None:
        leading = kernels.nonzero(valid == nulls_last)
        count = len(leading)
        positions[:count], positions[count:] = leading, kernels.nonzero(valid != nulls_last)
        start, stop = (0, count) if nulls_last else (count, stop)
    return positions, Ties._make(kernels.asarray(np.array([[start], [stop], [0]])))


def _where(kernels: Kernels[Array], ties: Ties[Array], keep: Array) -> Ties[Array]:
    """Indexing by `keep` itself would read its count back from a GPU once for each field."""
    kept = kernels.nonzero(keep)
    return ties if len(kept) == ties.total else ties.select(kept)
