"""Reading rows and bytes, never outside the buffers."""

import torch
from torch import Tensor

from strcol._core.strings import Strings
from strcol._interop.torch import masks, tensors

INT64_MIN = -(2**63)


def spans(strings: Strings[Tensor], rows: Tensor | None) -> tuple[Tensor, Tensor, Tensor]:
    """The int64 start and size of `rows`, or all rows, and which are valid. Nulls have size 0."""
    if rows is None:
        starts = strings.offsets[:-1].long()
        return starts, tensors.sizes(strings).long(), tensors.valid_flags(strings)
    starts = strings.offsets[rows].long()
    sizes = strings.offsets[rows + 1] - starts
    if strings.mask is None:
        return starts, sizes, torch.ones_like(rows, dtype=torch.bool)
    valid = masks.read(strings.mask, rows + strings.mask_offset)
    return starts, sizes * valid, valid


def read_bytes(data: Tensor, places: Tensor, wanted: Tensor) -> Tensor:
    """`data[places]` where `wanted`, and zero elsewhere."""
    if torch.compiler.is_exporting():  # The program must serve a batch with no bytes as well.
        data = torch.nn.functional.pad(data, (0, 1))
    elif data.shape[0] == 0:
        return torch.zeros_like(places, dtype=torch.uint8)
    return data[places.clamp(0, data.shape[0] - 1)] * wanted


def read_word(data: Tensor, starts: Tensor, sizes: Tensor, width: int = 8) -> Tensor:
    """The first `width` bytes of each span as a big-endian int64, padded with zeros."""
    places = torch.arange(width, device=data.device)
    found = read_bytes(data, starts[:, None] + places, places < sizes[:, None])
    return (found.long() << 8 * (width - 1 - places)).sum(1)
