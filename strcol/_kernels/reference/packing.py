"""Fixed-width sort keys.

A key is the string's bytes, padded with zeros, and then one byte that holds its length plus one.
It is cut into big-endian words, of which the last is as narrow as the bound allows. With
`max_bytes=9` that is one int64 and one int16:

    null, first   00 00 00 00 00 00 00 00 | 00 00
    ""            00 00 00 00 00 00 00 00 | 00 01
    "a"           61 00 00 00 00 00 00 00 | 00 02
    "a\\0"         61 00 00 00 00 00 00 00 | 00 03    only the length tells this from "a"
    "abcdefghi"   61 62 63 64 65 66 67 68 | 69 0A
    null, last    FF FF FF FF FF FF FF FF | FF FF

No string's last byte is 00 or FF, so nulls need no pass of their own, and any byte value is safe.
Descending order complements the strings' keys. Each word's top bit is flipped, as torch sorts
signed integers.
"""

import torch
from torch import Tensor

from strcol._core.order import Order
from strcol._core.strings import Strings
from strcol._kernels import checks
from strcol._kernels.reference.access import INT64_MIN, read_word, spans

KEY_DTYPES = (torch.int8, torch.int16, torch.int32, torch.int64)


def pack(
    strings: Strings[Tensor],
    rows: Tensor | None,
    first_word: int,
    words: int,
    dtype: torch.dtype,
    tagged: bool,
    order: Order,
) -> Tensor:
    """`dtype` [words, rows]: key words of `rows`, or of all rows. If `tagged`, they end the key."""
    starts, sizes, valid = spans(strings, rows)
    checks.require_spans(strings, starts, sizes)
    limits = torch.iinfo(dtype)
    packed = []
    for word in range(first_word, first_word + words):
        key = read_word(strings.data, starts + 8 * word, sizes - 8 * word, dtype.itemsize)
        if tagged and word == first_word + words - 1:
            key = key | (sizes + 1)
        key = key ^ INT64_MIN if dtype == torch.int64 else (key + limits.min).to(dtype)
        key = ~key if order.descending else key
        if strings.mask is not None:
            key = torch.where(valid, key, limits.max if order.nulls_last else limits.min)
        packed.append(key)
    return torch.stack(packed)


def sort_tiles(strings: Strings[Tensor], words: int, order: Order, tile_rows: int) -> Tensor:
    """int64 [words + 1, rows]: records of a whole key and its row number, with each tile sorted."""
    keys = pack(strings, None, 0, words, torch.int64, True, order)
    rows = torch.arange(strings.rows, device=keys.device)
    return _sort_within(torch.cat([keys, rows[None]]), tile_rows)


def merge_tiles(records: Tensor, tile_rows: int, ways: int) -> Tensor:
    """Merge each `ways` sorted tiles. Where that leaves one tile, return only its row numbers."""
    merged = _sort_within(records, tile_rows * ways)
    return merged[-1] if tile_rows * ways >= records.shape[1] else merged


def _sort_within(records: Tensor, tile_rows: int) -> Tensor:
    places = torch.arange(records.shape[1], device=records.device)
    for word in reversed([places // tile_rows, *records[:-1]]):
        places = places[torch.argsort(word[places], stable=True)]
    return records[:, places]
