"""The ties that a round of the adaptive sort divides, and the keys by which it does.

Each row of a tie is compared with one of them, the pivot. Its key is a non-negative int64:

    tie's number | follows the pivot? | bytes shared with the pivot | the next bytes | tail

The count of shared bytes is complemented in rows that follow the pivot, so that keys sort as rows
do. A row thus skips all that it shares with the pivot, whatever the other rows share.

The tail has 4 to 11 more bits of the row, raised to at least the number of bytes that it has left,
counted up to one more than the key holds whole. So a low tail marks a row that has ended, and tells
"a" from "a\\0". Descending order complements all but the tie's number.
"""

from __future__ import annotations

from typing import NamedTuple

from torch import Tensor

from strcol._core.strings import Strings

_LEAST_TAIL_BITS = 4


class Ties(NamedTuple):
    """Spans of a permutation that are not yet sorted within, in any order.

    Each lists its rows in input order, and none is null. Laid end to end, they number their rows.
    The table has three entries for each: the number after its last row's, what to add to a number
    to get its place in the permutation, and how many leading bytes all its rows share.
    """

    table: Tensor  # int32 [room, 3]
    total: int
    rows: int

    def room_for_parts(self, least_rows: int) -> Ties:
        """No ties yet, but room for all that these can divide into, of `least_rows` or more."""
        return Ties(self.table.new_empty((self.rows // least_rows, 3)), 0, 0)


class KeyLayout(NamedTuple):
    shared_bits: int
    byte_bits: int  # the tail's too
    whole_bytes: int
    flipped: int  # the bits that are complemented

    @classmethod
    def of(cls, strings: Strings[Tensor], ties: int, descending: bool) -> KeyLayout:
        """The layout that tells `ties` ties apart."""
        row_bits, shared_bits = 63 - (ties - 1).bit_length(), strings.max_bytes.bit_length()
        byte_bits = row_bits - 1 - shared_bits
        if byte_bits < _LEAST_TAIL_BITS:
            raise ValueError("a string of 32 GiB cannot be sorted among a billion rows; split them")
        whole_bytes = (byte_bits - _LEAST_TAIL_BITS) // 8
        return cls(shared_bits, byte_bits, whole_bytes, (2**row_bits - 1) * descending)
