"""Word-wide access to string bytes, for use inside numba kernels."""

from typing import Any

import numpy as np
from llvmlite import ir
from numba import types
from numba.core import cgutils
from numba.extending import intrinsic
from numpy.typing import NDArray

from strcol._core.strings import WORD_MASKS, Strings
from strcol._kernels.interface import Ties
from strcol._kernels.numba.compiling import inlined

Bytes = NDArray[np.uint8]
Integers = NDArray[Any]
# As kernels take them: the mask is empty rather than None.
HostStrings = Strings[NDArray[Any]]
HostTies = Ties[NDArray[Any]]

# Rows between a prefetch and the load that it serves.
AHEAD = 32

_I32, _I64 = ir.IntType(32), ir.IntType(64)


def _address(context: Any, builder: Any, array_type: Any, array: Any, index: Any) -> Any:
    data = context.make_array(array_type)(context, builder, array).data
    return builder.bitcast(builder.gep(data, [index]), cgutils.voidptr_t)


@intrinsic
def prefetch(_: Any, array: Any, index: Any) -> Any:
    """Start to fetch `array[index]`. An index out of range is harmless."""

    def generate(context: Any, builder: Any, signature: Any, args: Any) -> None:
        kind = ir.FunctionType(ir.VoidType(), [cgutils.voidptr_t, _I32, _I32, _I32])
        function = cgutils.get_or_insert_function(builder.module, kind, "llvm.prefetch.p0")
        address = _address(context, builder, signature.args[0], args[0], args[1])
        builder.call(function, [address, _I32(0), _I32(3), _I32(1)])

    return types.void(array, types.int64), generate


@intrinsic
def load(_: Any, data: Any, index: Any) -> Any:
    """The eight bytes from `data[index]` on, as a big-endian integer. All must be in range."""

    def generate(context: Any, builder: Any, signature: Any, args: Any) -> Any:
        address = _address(context, builder, signature.args[0], args[0], args[1])
        return builder.bswap(builder.load(builder.bitcast(address, _I64.as_pointer()), align=1))

    return types.uint64(data, types.int64), generate


@intrinsic
def copy(_: Any, target: Any, to: Any, source: Any, start: Any, size: Any) -> Any:
    """memcpy. With a constant size, it becomes one vector move."""

    def generate(context: Any, builder: Any, signature: Any, args: Any) -> None:
        to_address = _address(context, builder, signature.args[0], args[0], args[1])
        from_address = _address(context, builder, signature.args[2], args[2], args[3])
        cgutils.raw_memcpy(builder, to_address, from_address, args[4], 1)

    return types.void(target, types.int64, source, types.int64, types.int64), generate


@intrinsic
def memcmp(_: Any, data: Any, left: Any, right: Any, size: Any) -> Any:
    def generate(context: Any, builder: Any, signature: Any, args: Any) -> Any:
        kind = ir.FunctionType(_I32, [cgutils.voidptr_t, cgutils.voidptr_t, _I64])
        function = cgutils.get_or_insert_function(builder.module, kind, "memcmp")
        sides = [_address(context, builder, signature.args[0], args[0], at) for at in args[1:3]]
        return builder.call(function, [*sides, args[3]])

    return types.int32(data, types.int64, types.int64, types.int64), generate


@inlined
def word_at(data: Bytes, start: int, stop: int) -> np.uint64:
    """The first eight bytes of `data[start:stop]` as a big-endian integer, padded with zeros."""
    size = max(min(stop - start, 8), 0)
    if start + 8 <= len(data):
        return load(data, start) & WORD_MASKS[np.uint64(size)]
    word = np.uint64(0)
    for place in range(size):
        word |= np.uint64(data[start + place]) << np.uint64(56 - 8 * place)
    return word


@inlined
def is_valid(mask: Any, mask_offset: int, row: int) -> bool:
    bit = np.uint64(mask_offset + row)
    return len(mask) == 0 or (mask[bit >> np.uint64(3)] >> (bit & np.uint64(7))) & 1 != 0


@inlined
def span(offsets: Integers, row: int) -> tuple[Any, Any]:
    # Unsigned indices spare numba its check for negative ones.
    at = np.uint64(row)
    return np.int64(offsets[at]), np.int64(offsets[at + np.uint64(1)])


@inlined
def fetch_ahead(offsets: Integers, data: Bytes, rows: Integers, at: int, depth: int) -> None:
    """Prefetch, in two stages, the offsets and then the bytes of rows that follow `rows[at]`."""
    if at + 2 * AHEAD < len(rows):
        prefetch(offsets, rows[np.uint64(at + 2 * AHEAD)])
        prefetch(data, offsets[np.uint64(rows[np.uint64(at + AHEAD)])] + depth)


@inlined
def compare(offsets: Integers, data: Bytes, left: int, right: int, depth: int) -> int:
    """-1, 0 or 1 as valid row `left` precedes, ties or follows `right`, from byte `depth` on."""
    left_start, left_stop = span(offsets, left)
    right_start, right_stop = span(offsets, right)
    ours = word_at(data, left_start + depth, left_stop)
    theirs = word_at(data, right_start + depth, right_stop)
    if ours != theirs:
        return 1 if ours > theirs else -1
    left_size, right_size = left_stop - left_start, right_stop - right_start
    done = depth + 8
    rest = min(left_size, right_size) - done
    difference = memcmp(data, left_start + done, right_start + done, rest) if rest > 0 else 0
    if difference == 0:
        difference = left_size - right_size
    return int(difference > 0) - int(difference < 0)
