"""Which rows are equal: the quickest way to find out, for the keys at hand."""

import numpy as np
import pyarrow as pa

from strcol._core import sampling, tuning
from strcol._core.order import Key, Order
from strcol._interop.arrow import buffers
from strcol._kernels.cpu import comparing, first_equals, ordering
from strcol._kernels.cpu.classes import Classes
from strcol._kernels.cpu.comparing import ArrowKeys, pick
from strcol._kernels.cpu.encoding import encode_if_few
from strcol._kernels.cpu.interface import Kernels

_PROBED_ROWS = 128


def classes(kernels: Kernels, keys: ArrowKeys) -> Classes:
    """Where equal rows mostly stand together, the first of each run stands for the rest."""
    if _is_often_null(keys) or not _has_long_runs(keys):
        return _of_each_row(kernels, keys)
    edges = comparing.run_begins(keys, kernels.threads).nonzero()[0]
    leaders = _of_each_row(kernels, pick(keys, edges[:-1])).counted(kernels.threads)
    codes = leaders.codes.repeat(np.diff(edges))
    return leaders._replace(codes=codes, known_firsts=edges.take(leaders.first_rows()))


def _has_long_runs(keys: ArrowKeys) -> bool:
    if (rows := len(keys[0].column)) < tuning.CPU_SORTED_CHECK_ROWS:
        return False
    sample = sampling.sample_rows(rows - 1, _PROBED_ROWS)
    pairs = np.column_stack([sample, sample + 1]).ravel()
    changes = np.zeros(len(sample), np.bool_)
    for key in keys:
        changes |= comparing.run_begins(pick([key], pairs), threads=1)[1::2]
        if np.count_nonzero(changes) * tuning.CPU_RUN_ROWS > len(sample):
            return False
    return True


def _of_each_row(kernels: Kernels, keys: ArrowKeys) -> Classes:
    rows = len(keys[0].column)
    if rows < tuning.DICTIONARY_MIN_ROWS or _suits_dictionary(kernels, keys):
        return _unsampled(kernels, keys)
    numbered = _number(kernels, buffers.contiguous(keys[0].column))
    while numbered and len(keys) > 1:
        if more := _number(kernels, buffers.contiguous(keys[1].column)):
            numbered, keys = _combine(numbered, more), keys[1:]
        if not more or numbered.size > rows:
            # Too many for a table, the codes are still quicker to hash than the keys were.
            keys = [Key(buffers.chunked(buffers.from_numpy(numbered.codes)), Order()), *keys[1:]]
            numbered = None
    return numbered or (_without_nulls if _is_often_null(keys) else _unsampled)(kernels, keys)


def _is_often_null(keys: ArrowKeys) -> bool:
    return comparing.is_often_null(keys, tuning.CPU_SKIPPED_NULLS_SHARE)


def _without_nulls(kernels: Kernels, keys: ArrowKeys) -> Classes:
    """A lone key's first null stands for the rest."""
    column = keys[0].column
    is_kept = buffers.valid_flags_across(column)
    is_kept[first_null := is_kept.argmin()] = True
    kept = is_kept.nonzero()[0]
    found = classes(kernels, pick(keys, kept)).counted(kernels.threads)
    codes = np.full(len(column), found.codes[first_null])
    codes[kept] = found.codes
    return found._replace(codes=codes, known_firsts=kept.take(found.first_rows()))


def _unsampled(kernels: Kernels, keys: ArrowKeys) -> Classes:
    """The classes of few rows, or of rows that have many values."""
    column = keys[0].column
    if _suits_dictionary(kernels, keys) and (encoded := kernels.encode(buffers.contiguous(column))):
        return Classes(encoded[0], len(encoded[1]), are_counted=True)
    is_short = len(column) < tuning.DICTIONARY_MIN_ROWS
    find = first_equals.by_sorting if is_short else first_equals.by_hashing
    return Classes(find(kernels, keys), len(column), are_first_rows=True)


def _suits_dictionary(kernels: Kernels, keys: ArrowKeys) -> bool:
    column = keys[0].column
    if len(keys) > 1 or not buffers.has_offsets(column.type):
        return False
    return len(column) < tuning.DICTIONARY_MIN_ROWS or kernels.prefers_dictionary(column)


def _number(kernels: Kernels, array: pa.Array) -> Classes | None:
    """Number integers that span no more than there are rows, or anything that has few values."""
    if not buffers.has_offsets(array.type) and (numbered := _within_span(array)):
        return numbered
    if (encoded := encode_if_few(kernels, array)) is None:
        return None
    if len(encoded.codes) == 1:
        return Classes(encoded.codes[0], len(encoded.values), are_counted=True)
    listed = [Key(buffers.chunked(encoded.values), Order())]
    merged = _unsampled(kernels, listed).counted(kernels.threads)
    return Classes(encoded.look_up(merged.codes), merged.size, are_counted=True)


def _within_span(numbers: pa.Array) -> Classes | None:
    values, *apart = ordering.as_integers(numbers, Order())
    least = values.min()
    size = int(values.max()) - int(least) + 1
    if apart or size > len(numbers):
        return None
    return Classes(
        np.subtract(values, least, dtype=np.min_scalar_type(size), casting="unsafe"), size
    )


def _combine(first: Classes, second: Classes) -> Classes:
    size = first.size * second.size
    codes = np.multiply(first.codes, second.size, dtype=np.min_scalar_type(size), casting="unsafe")
    return Classes(np.add(codes, second.codes, codes, dtype=codes.dtype, casting="unsafe"), size)
