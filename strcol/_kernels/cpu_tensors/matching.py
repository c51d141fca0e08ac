"""Comparisons and look-ups, at any length. A null on either side matches nothing."""

import bisect
import itertools
from collections.abc import Sequence

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc
import torch
from torch import Tensor
from torch.utils.weak import WeakIdKeyDictionary

from strcol._core import tuning
from strcol._core.strings import Strings
from strcol._interop.arrow import buffers
from strcol._kernels.cpu_tensors import layout

# By the tensor of the words' bytes, so that a dict is never saved, and goes when its words do.
_IDS_BY_WORD = WeakIdKeyDictionary()  # type: ignore[no-untyped-call]


def compare(strings: Strings[Tensor], other: Strings[Tensor] | bytes, relation: str) -> Tensor:
    """`relation` names one of Arrow's comparisons."""
    if isinstance(other, Strings):
        return _flags(pc.call_function(relation, layout.to_one_type([strings, other])))
    array = layout.to_arrow(strings)
    constant = buffers.from_bytes([other]).cast(array.type)[0]
    return _flags(pc.call_function(relation, [array, constant]))


def startswith(strings: Strings[Tensor], prefix: bytes) -> Tensor:
    return _flags(pc.starts_with(layout.to_arrow(strings), prefix))


def isin(strings: Strings[Tensor], values: Sequence[bytes]) -> Tensor:
    return _flags(pc.is_in(layout.to_arrow(strings), buffers.from_bytes(values)))


def index_in(strings: Strings[Tensor], table: Strings[Tensor]) -> Tensor:
    """int64 [rows]: the first row of `table` that equals each row, or -1."""
    found = pc.index_in(*layout.to_one_type([strings, table]), skip_nulls=True)
    rows = buffers.values_of(found, np.int32).astype(np.int64)
    return torch.from_numpy(np.where(buffers.valid_flags(found), rows, -1))


def are_few_words(words: int, rows: int) -> bool:
    """Whether Arrow hashes them in less time than looking each row up by other means takes."""
    return words <= tuning.CPU_HASHED_WORDS + tuning.CPU_HASHED_WORDS_PER_ROW * rows


def word_ids(strings: Strings[Tensor], words: Strings[Tensor]) -> Tensor:
    """`index_in`, for distinct words that serve many calls. Arrow would hash them all in each."""
    if are_few_words(words.rows, strings.rows):
        return index_in(strings, words)
    if (ids := _IDS_BY_WORD.get(words.data)) is None:
        listed = layout.to_arrow(words).to_pylist()
        ids = _IDS_BY_WORD[words.data] = dict(zip(listed, itertools.count()))
    found = map(ids.get, layout.to_arrow(strings).to_pylist(), itertools.repeat(-1))
    return torch.from_numpy(np.fromiter(found, np.int64, strings.rows))


def bisect_each(strings: Strings[Tensor], values: Strings[Tensor], side: str) -> Tensor:
    """Where each of a few `values` belongs among sorted `strings`, whose nulls are last."""
    arrays = layout.checked(strings)
    offset, data, valid = arrays.offsets.item, arrays.data.data, buffers.valid_rows(arrays)
    rows = range(strings.rows if valid is None else np.count_nonzero(valid))
    search = bisect.bisect_left if side == "left" else bisect.bisect_right

    def place(value: bytes | None) -> int:
        if value is None:
            return len(rows) if side == "left" else strings.rows
        needed = len(value) + 1  # No more of a long row can change the comparison.
        return search(
            rows, value, key=lambda row: data[offset(row) : offset(row + 1)][:needed].tobytes()
        )

    places = [place(value) for value in layout.to_arrow(values).to_pylist()]
    return torch.from_numpy(np.array(places, np.int64))


def _flags(array: pa.Array) -> Tensor:
    """Unpack Arrow's booleans, with False for a null."""
    if array.null_count:
        array = pc.and_kleene(array, array.is_valid())
    bits = np.frombuffer(array.buffers()[1], np.uint8)
    return torch.from_numpy(np.unpackbits(bits, count=len(array), bitorder="little").view(np.bool_))
