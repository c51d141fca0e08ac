"""Word-wide and vector-wide access to memory, for use inside numba kernels.

Most are written in LLVM's terms, which numba need not compile: each Python function that a kernel
calls, `min` included, adds a tenth of a second or more to the first call.
"""

from typing import Any

import numpy as np
from llvmlite import ir
from numba import types
from numba.core import cgutils
from numba.extending import intrinsic
from numpy.typing import NDArray

from strcol._kernels.numba.compiling import inlined

Bytes = NDArray[np.uint8]
Integers = NDArray[Any]

# Rows between a prefetch and the load that it serves.
AHEAD = 32
# The same for a gather, which does little for each row. At 32, a copy of short rows took 1.4 times
# as long, and at 192 no less.
FAR_AHEAD = 96
# Words in one vector. LLVM splits it to fit the CPU's own.
LANES = 8
# An empty mask stands for none, so that one compiled kernel serves both.
NO_MASK = np.empty(0, np.uint8)

_I8, _I32, _I64 = map(ir.IntType, (8, 32, 64))


def _address(
    context: Any, builder: Any, array_type: Any, array: Any, index: Any, of: Any = _I8
) -> Any:
    data = context.make_array(array_type)(context, builder, array).data
    return builder.bitcast(builder.gep(data, [index]), of.as_pointer())


def _least(builder: Any, left: Any, right: Any) -> Any:
    return builder.select(builder.icmp_signed("<", left, right), left, right)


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
    """The eight bytes from `data[index]` on, as a big-endian integer.

    Those past the end of `data`, which must have at least eight, are arbitrary and are not read.
    """

    def generate(context: Any, builder: Any, signature: Any, args: Any) -> Any:
        size = context.make_array(signature.args[0])(context, builder, args[0]).nitems
        inside = _least(builder, args[1], builder.sub(size, _I64(8)))
        address = _address(context, builder, signature.args[0], args[0], inside, _I64)
        word = builder.bswap(builder.load(address, align=1))
        early_bits = builder.mul(builder.sub(args[1], inside), _I64(8))
        return builder.shl(word, builder.and_(early_bits, _I64(63)))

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
def count_lesser(_: Any, words: Any, size: Any, counts: Any) -> Any:
    """For each of the first `size` words, how many of them are less. `counts` has 32 bits.

    Left to itself, LLVM takes one word at a time on so few. Both arrays need `LANES` to spare.
    """

    def generate(context: Any, builder: Any, signature: Any, args: Any) -> None:
        def address(argument: int, index: Any, of: Any) -> Any:
            return _address(context, builder, signature.args[argument], args[argument], index, of)

        wide, narrow = ir.VectorType(_I64, LANES), ir.VectorType(_I32, LANES)
        with cgutils.for_range_slice(builder, _I64(0), args[1], _I64(LANES)) as (at, _):
            ours = builder.load(address(0, at, wide), align=8)
            totals = cgutils.alloca_once_value(builder, wide(None))
            with cgutils.for_range(builder, args[1]) as loop:
                word = builder.load(address(0, loop.index, _I64))
                in_first = builder.insert_element(wide(None), word, _I32(0))
                in_all = builder.shuffle_vector(in_first, in_first, narrow(None))
                is_less = builder.zext(builder.icmp_unsigned("<", in_all, ours), wide)
                builder.store(builder.add(builder.load(totals), is_less), totals)
            found = builder.trunc(builder.load(totals), narrow)
            builder.store(found, address(2, at, narrow), align=4)

    return types.void(words, types.int64, counts), generate


@intrinsic
def least(_: Any, left: Any, right: Any) -> Any:
    return types.int64(types.int64, types.int64), lambda _, builder, __, args: _least(
        builder, *args
    )


@intrinsic
def leading_zeros(_: Any, word: Any) -> Any:
    def generate(context: Any, builder: Any, signature: Any, args: Any) -> Any:
        return builder.ctlz(args[0], cgutils.false_bit)

    return types.int64(types.uint64), generate


@inlined
def is_valid(mask: Bytes, bit: int) -> bool:
    return len(mask) == 0 or mask[bit >> 3] >> (bit & 7) & 1 != 0
