"""Comparisons on the sort's packed words, which read nothing back.

Constant strings become integers in the graph. Their results are arbitrary for null rows.
"""

from collections.abc import Sequence

import torch
from torch import Tensor

from strcol._core import tuning
from strcol._core.order import Order
from strcol._core.strings import Strings
from strcol._interop.torch import tensors
from strcol._kernels import dispatch, trie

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
    ours = keys(strings, max([0, *map(len, values)]))
    table = [(*_spell(value, len(ours) - 1), len(value)) for value in values]
    if len(table) > _COMPARED_VALUES:
        theirs = torch.tensor(sorted(table), dtype=torch.int64, device=ours.device).T
        return trie.find(trie.build(theirs), ours)[1]
    found = torch.zeros_like(ours[0], dtype=torch.bool)
    for entry in table:
        found = found | compare_keys(ours, entry)[1]
    return found


def keys(strings: Strings[Tensor], width: int) -> Tensor:
    """int64 [words + 1, rows]: words that hold the first `width` bytes, and then a length.

    Keys compare as their rows do, nulls last, unless both rows are longer than the words. So one
    short side is enough, and a long row on the other costs nothing.
    """
    words = _words(strings, width)
    too_long = 8 * len(words) + 1
    sizes = tensors.sizes(strings).long().clamp(max=too_long)
    if (valid := tensors.is_valid(strings)) is not None:
        sizes = torch.where(valid, sizes, too_long + 1)
    return torch.cat([words, sizes[None]])


def key_width(max_bytes: int) -> int | None:
    """`max_bytes` in whole words, or None if that is too long to pack.

    Only comparisons touch the bound, so under torch.compile nearby bounds share a graph.
    """
    for width in range(8, tuning.STATIC_MAX_BYTES + 1, 8):
        if max_bytes <= width:
            return width
    return None


def compare_keys(
    ours: Tensor | Sequence[Tensor], theirs: Tensor | Sequence[int]
) -> tuple[Tensor, Tensor]:
    """Whether each of our keys is less than theirs, and whether it is equal."""
    less, tied = ours[0] < theirs[0], ours[0] == theirs[0]
    for word in range(1, len(ours)):
        less, tied = (
            less | (tied & (ours[word] < theirs[word])),
            tied & (ours[word] == theirs[word]),
        )
    return less, tied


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
    return compare_keys([*ours, words[-1] >> excess], [*leading, last >> excess])
