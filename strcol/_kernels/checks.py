"""Checks on tensor values that read nothing back from the device."""

import torch
from torch import Tensor

from strcol._core.strings import INT32_MAX, Strings
from strcol._interop.torch import tensors
from strcol._interop.torch.private import assert_async

BAD_INDEX = "an index is out of range for the column"
BAD_LAYOUT = "a string is longer than max_bytes, or its offsets decrease or lie outside the data"


def require(holds: Tensor, kind: type[Exception], message: str) -> None:
    """Raise `kind` in an eager CPU call. Compiled, or on CUDA, it is an asynchronous assertion."""
    if torch.compiler.is_compiling():
        assert_async(holds.all(), message)
        return
    try:
        assert_async(holds.all(), message)
    except RuntimeError as error:
        if message not in str(error):
            raise
        raise kind(message) from None


def require_spans(strings: Strings[Tensor], starts: Tensor, sizes: Tensor) -> None:
    """Check rows, given as starts and sizes, against the buffer and the bound."""
    inside = (starts >= 0) & (starts + sizes <= strings.data.shape[0])
    require(inside & (sizes >= 0) & (sizes <= strings.max_bytes), ValueError, BAD_LAYOUT)


def require_layout(strings: Strings[Tensor]) -> None:
    """Check every row, for kernels that trust the offsets."""
    offsets = strings.offsets  # Beside int32, torch would wrap a large limit around.
    inside = (offsets[0] >= 0) & (offsets[-1].long() <= strings.data.shape[0])
    require(inside & (offsets[1:] >= offsets[:-1]).all(), ValueError, BAD_LAYOUT)
    require(tensors.sizes(strings).long() <= strings.max_bytes, ValueError, BAD_LAYOUT)


def offset_dtype(strings: Strings[Tensor], capacity: int) -> torch.dtype:
    """The dtype of a result's offsets: the source's, unless `capacity` needs a wider one."""
    return torch.int64 if capacity > INT32_MAX else strings.offsets.dtype
