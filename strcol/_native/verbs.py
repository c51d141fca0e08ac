"""Positions for each verb, on one or more keys, from any device's kernels."""

from __future__ import annotations

from collections.abc import Sequence
from typing import TypeAlias

from strcol import _sampling
from strcol._keys import Order
from strcol._native.adaptive import first_difference
from strcol._native.kernels import Kernels
from strcol._native.strings import Array, Strings

Keys: TypeAlias = Sequence[tuple[Strings[Array], Order]]


def argsort(kernels: Kernels[Array], keys: Keys[Array]) -> Array:
    """One stable sort a key, least significant first."""
    positions = kernels.argsort(*keys[-1])
    for strings, order in reversed(keys[:-1]):
        positions = positions[kernels.argsort(kernels.gather(strings, positions), order)]
    return positions


def top_k(kernels: Kernels[Array], keys: Keys[Array], k: int) -> Array:
    """Sort only the rows that do not follow a pivot, which is drawn from a sample."""
    rows = keys[0][0].rows
    sample = _sampling.pivot_sample(rows, k)
    if sample is None:
        return argsort(kernels, keys)[:k]
    # A quarter of the sample still has k rows, and its k-th is the pivot that cannot fail.
    ranked = _sort_rows(kernels, keys, kernels.asarray(sample[::4]))
    rank = min(_sampling.hopeful_rank(k, len(ranked), rows), k - 1)
    candidates = _rows_up_to(kernels, keys, int(ranked[rank]))
    if len(candidates) < k:
        candidates = _rows_up_to(kernels, keys, int(ranked[k - 1]))
    return _sort_rows(kernels, keys, candidates)[:k]


def distinct(kernels: Kernels[Array], keys: Keys[Array], keep: str) -> Array:
    """A stable sort leaves each value's first and last row at the ends of its run."""
    positions = argsort(kernels, keys)
    signs = first_difference(kernels.compare_neighbours(key, positions, o) for key, o in keys)
    kept = positions >= 0
    kept[positions[1:] if keep == "first" else positions[:-1]] = signs != 0
    return kernels.nonzero(kept)


def _rows_up_to(kernels: Kernels[Array], keys: Keys[Array], pivot: int) -> Array:
    """The rows that a stable sort puts no later than row `pivot`, in input order."""
    signs = first_difference(kernels.compare_to_row(key, pivot, order) for key, order in keys)
    signs[: pivot + 1] -= 1  # Of the rows that tie with the pivot, the earlier ones precede it.
    return kernels.nonzero(signs < 0)


def _sort_rows(kernels: Kernels[Array], keys: Keys[Array], rows: Array) -> Array:
    return rows[argsort(kernels, [(kernels.gather(key, rows), order) for key, order in keys])]
