"""Comparisons of every row with constant strings, on the sort's packed words.

The constants become integers in the graph, so nothing is read back. Results are arbitrary for
null rows.
"""

from collections.abc import Sequence

import torch
from torch import Tensor

from strcol._core import tuning
from strcol._core.order import Order
from strcol._core.strings import Strings
from strcol._interop.torch import tensors
from strcol._kernels import dispatch

# A constant's byte values. Dynamo traces a tuple of ints, but few methods of `bytes`.
Bytes = tuple[int, ...]

# Beyond this many values, `isin` searches a table instead of comparing with each.
_COMPARED_VALUES = 16


def compare(strings: Strings[Tensor], value: Bytes) -> tuple[Tensor, Tensor]:
    """Whether each row is less than `value`, and whether it is equal."""
    value = _clipped(value, strings)
    less, tied = _compare_prefix(_words(strings, len(value)), value)
    sizes = tensors.sizes(strings)
    return less | (tied & (sizes < len(value))), tied & (sizes == len(value))


def startswith(strings: Strings[Tensor], value: Bytes) -> Tensor:
    value = _clipped(value, strings)
    _, tied = _compare_prefix(_words(strings, len(value)), value)
    return tied & (tensors.sizes(strings) >= len(value))


def isin(strings: Strings[Tensor], values: Sequence[Bytes]) -> Tensor:
    values = [_clipped(value, strings) for value in values]
    words = _words(strings, max([0, *map(len, values)]))
    keys = torch.cat([words, tensors.sizes(strings)[None].long()])
    table = [(*_spell(value, len(words)), len(value)) for value in values]
    if len(table) > _COMPARED_VALUES:
        return _search(keys, sorted(table))
    found = torch.zeros_like(keys[0], dtype=torch.bool)
    for entry in table:
        found = found | _compare_words(keys, entry)[1]
    return found


def _clipped(value: Bytes, strings: Strings[Tensor]) -> Bytes:
    """Cut off what cannot change a comparison, so that a huge constant costs no more than a row.

    Short constants are left alone: asking for the bound would tie a compiled graph to it.
    """
    if len(value) > tuning.STATIC_MAX_BYTES and len(value) > strings.max_bytes:
        return value[: max(strings.max_bytes, tuning.STATIC_MAX_BYTES) + 1]
    return value


def _words(strings: Strings[Tensor], size: int) -> Tensor:
    """int64 [words, rows]: at least one word, and at least `size` bytes, of each row."""
    count = max(1, (size + 7) // 8)
    if strings.rows == 0:
        return strings.offsets.new_empty((count, 0), dtype=torch.int64)
    primitives = dispatch.primitives(strings.data)
    return primitives.pack(strings, None, 0, count, torch.int64, False, Order())


def _spell(value: Bytes, count: int) -> list[int]:
    """`value` as `pack` would spell it."""
    words = [-(2**63)] * count
    for place, byte in enumerate(value):
        words[place // 8] += byte << 56 - 8 * (place % 8)
    return words


def _compare_prefix(words: Tensor, value: Bytes) -> tuple[Tensor, Tensor]:
    """Compare only the first `len(value)` bytes of each row, padded with zeros."""
    if not value:
        tied = torch.ones_like(words[0], dtype=torch.bool)
        return ~tied, tied
    *leading, last = _spell(value, len(words))
    excess = 8 * (8 * len(words) - len(value))
    ours = [words[word] for word in range(len(leading))]
    return _compare_words([*ours, words[-1] >> excess], [*leading, last >> excess])


def _compare_words(
    ours: Tensor | Sequence[Tensor], theirs: Tensor | Sequence[int]
) -> tuple[Tensor, Tensor]:
    less, tied = ours[0] < theirs[0], ours[0] == theirs[0]
    for word in range(1, len(ours)):
        less, tied = (
            less | (tied & (ours[word] < theirs[word])),
            tied & (ours[word] == theirs[word]),
        )
    return less, tied


def _search(keys: Tensor, entries: Sequence[Sequence[int]]) -> Tensor:
    """Binary-search sorted `entries` for the last that does not follow each key."""
    table = torch.tensor(entries, dtype=torch.int64, device=keys.device).T
    found = torch.zeros_like(keys[0])
    for bit in reversed(range(len(entries).bit_length())):
        probes = (found + (1 << bit)).clamp(max=len(entries) - 1)
        found = torch.where(_compare_words(keys, table[:, probes])[0], found, probes)
    return _compare_words(keys, table[:, found])[1]
