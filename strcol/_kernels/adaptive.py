"""The adaptive sort: stable, for any length, and only as much work as the data needs."""

from collections.abc import Iterable, Sequence

import numpy as np

from strcol._core import sampling, tuning
from strcol._core.order import Key, Order
from strcol._core.strings import Array, Strings
from strcol._interop.vectors import to_numpy
from strcol._kernels.interface import ALL_EQUAL, Kernels, Ties


def argsort(kernels: Kernels[Array], strings: Strings[Array], order: Order) -> Array:
    if is_sorted(kernels, [Key(strings, order)]):
        return kernels.arange(strings.rows)
    if _sample_shows_few_values(kernels, strings):
        positions = _sort_by_dictionary(kernels, strings, order)
        if positions is not None:
            return positions
    return _sort_by_bytes(kernels, strings, order)


def is_sorted(kernels: Kernels[Array], keys: Sequence[Key[Strings[Array]]]) -> bool:
    """Compare neighbours in ever larger blocks, and stop at the first pair that is out of order."""
    for start, stop in sampling.growing_blocks(keys[0].column.rows - 1):
        block = kernels.arange(stop + 1 - start)
        signs = first_difference(
            kernels.compare_neighbours(strings.slice(start, stop + 1), block, order)
            for strings, order in keys
        )
        if (signs > 0).any():
            return False
    return True


def first_difference(signs_by_key: Iterable[Array]) -> Array:
    """Combine comparisons on several keys: the first key that does not tie decides."""
    remaining = iter(signs_by_key)
    decided = next(remaining)
    for signs in remaining:
        decided += signs * (decided == 0)
    return decided


def _sample_shows_few_values(kernels: Kernels[Array], strings: Strings[Array]) -> bool:
    if strings.rows < tuning.DICTIONARY_MIN_ROWS:
        return False
    size = min(tuning.SAMPLE_ROWS, max(1, strings.rows // 32))
    sample = kernels.gather(strings, kernels.asarray(sampling.sample_rows(strings.rows, size)))
    dictionary = kernels.encode(sample)
    return dictionary is not None and sampling.shows_few_values(len(dictionary.used), size)


def _sort_by_dictionary(
    kernels: Kernels[Array], strings: Strings[Array], order: Order
) -> Array | None:
    """Sort only the distinct values, and then the rows by their value's rank."""
    dictionary = kernels.encode(strings)
    if dictionary is None:
        return None
    values = kernels.gather(strings, dictionary.examples)
    by_value = _sort_by_bytes(kernels, values, order)
    differs = to_numpy(kernels.compare_neighbours(values, by_value, order)) != 0
    ranks = np.zeros(values.rows, np.int64)
    ranks[to_numpy(by_value)[1:]] = np.cumsum(differs)
    return kernels.sort_codes(dictionary, ranks)


def _sort_by_bytes(kernels: Kernels[Array], strings: Strings[Array], order: Order) -> Array:
    """Sort by the leading bytes, and return only to the rows that those leave tied."""
    positions, ties = _place_nulls(kernels, strings, order.nulls_last)
    for _ in range(tuning.MAX_ROUNDS):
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
