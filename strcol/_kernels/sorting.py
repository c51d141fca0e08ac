"""The one choice between the static sort and the adaptive one."""

from typing import Any

from strcol._core import tuning
from strcol._core.order import Order
from strcol._core.strings import Strings
from strcol._kernels import adaptive
from strcol._kernels.interface import Kernels


def suits_static(strings: Strings[Any], *, may_read_back: bool) -> bool:
    if strings.max_bytes > tuning.STATIC_MAX_BYTES:
        return False
    return not may_read_back or strings.rows < tuning.GPU_ADAPTIVE_MIN_ROWS


def argsort(kernels: Kernels[Any], strings: Strings[Any], order: Order) -> Any:
    """The stable order, for a caller that allows counts to be read back."""
    if suits_static(strings, may_read_back=True):
        from strcol._kernels import static  # It imports torch.

        return static.argsort(strings, order)
    return adaptive.argsort(kernels, strings, order)
