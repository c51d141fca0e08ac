"""A column's `repr`. It reads only the bytes that it shows, and survives a malformed column."""

from torch import Tensor

from strcol._core.strings import Strings
from strcol._interop.torch import tensors
from strcol._kernels import dispatch

_SHOWN_ROWS = 5
_SHOWN_BYTES = 32


def describe(strings: Strings[Tensor], *, binary: bool) -> str:
    values = f"[{', '.join(_values(strings, binary))}], " if dispatch.is_eager(strings.data) else ""
    return (
        f"StringColumn({values}rows={strings.rows}, max_bytes={strings.max_bytes}, "
        f"capacity={strings.data.shape[0]}, device='{strings.data.device}')"
    )


def _values(strings: Strings[Tensor], binary: bool) -> list[str]:
    head = strings.slice(0, min(strings.rows, _SHOWN_ROWS))
    offsets, shown = head.offsets.tolist(), []
    for row, is_valid in enumerate(tensors.valid_flags(head).tolist()):
        span = strings.data[offsets[row] : offsets[row + 1]]
        shown.append(_value(span, binary) if is_valid else "None")
    return shown + ["..."] * (strings.rows > head.rows)


def _value(span: Tensor, binary: bool) -> str:
    start = bytes(span[:_SHOWN_BYTES].tolist())
    text = repr(start if binary else start.decode(errors="replace"))
    return f"{text}..." if len(span) > _SHOWN_BYTES else text
