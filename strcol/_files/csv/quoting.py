"""Which bytes of a block of CSV lie inside quoted cells."""

import re

import numpy as np
from numpy.typing import NDArray

from strcol._files.model import Dialect

Flags = NDArray[np.bool_]
Bits = NDArray[np.uint64]  # one for each byte, from the least significant


def inside(data: bytes, dialect: Dialect) -> Flags:
    """For rows whose quoting is known to be sound."""
    if (flags := inside_if_plain(data, len(data), dialect)) is not None:
        return flags
    up_to_strays = re.findall(rf'(?:[^"]++|{quoted_cell(dialect)})*+"?'.encode(), data)
    codes = np.frombuffer(data, np.uint8).copy()
    codes[np.cumsum(list(map(len, up_to_strays))) - 1] = 0  # The last is a line end.
    return _flags(_odd_so_far(_bits(codes, '"')), len(data))


def quoted_cell(dialect: Dialect) -> str:
    """A pattern. A quote counts only at the start of a cell, so 5" is plain text."""
    return rf'"(?<!{ordinary(dialect)}")[^"]*+(?:""[^"]*+)*+"(?!{ordinary(dialect)})'


def unquoted(cell: str) -> str:
    return cell[1:-1].replace('""', '"') if cell.startswith('"') else cell


def ordinary(dialect: Dialect) -> str:
    """A pattern for a byte that ends no cell."""
    return rf"[^{re.escape(dialect.delimiter)}\r\n]"


def inside_if_plain(data: bytes, end: int, dialect: Dialect) -> Flags | None:
    """Up to `end`, if no quote opens a cell, or if each opens or closes one or is doubled.

    A byte is then inside after an odd number of quotes. A pattern is far slower than that count.
    """
    codes = np.frombuffer(data, np.uint8, end)
    quotes = _bits(codes, '"')
    edges = _bits(codes, dialect.delimiter) | _bits(codes, "\r") | _bits(codes, "\n")
    if not (quotes & _following(edges, first=True)).any():
        return np.zeros(end, np.bool_)
    odd, marks = _odd_so_far(quotes), edges | quotes
    opens_late = quotes & odd & ~_following(marks, first=True)
    goes_on = _following(quotes & ~odd, first=False) & ~marks
    return None if opens_late.any() or goes_on.any() else _flags(odd, end)


def _bits(codes: NDArray[np.uint8], character: str) -> Bits:
    words = np.zeros(len(codes) // 64 + 1, "<u8")
    packed = np.packbits(codes == ord(character), bitorder="little")
    words.view(np.uint8)[: len(packed)] = packed
    return words


def _flags(bits: Bits, count: int) -> Flags:
    return np.unpackbits(bits.view(np.uint8), count=count, bitorder="little").view(np.bool_)


def _following(bits: Bits, *, first: bool) -> Bits:
    """The bytes that come just after these, and maybe the `first` of all."""
    return bits << 1 | np.append(np.uint64(first), bits[:-1] >> 63)


def _odd_so_far(bits: Bits) -> Bits:
    odd = bits.copy()
    for shift in (1, 2, 4, 8, 16, 32):
        odd ^= odd << shift
    odd[1:] ^= -np.bitwise_xor.accumulate(odd[:-1] >> 63)  # Negated, a 1 fills its word.
    return odd
