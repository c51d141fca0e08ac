"""The choice between the static sort and the adaptive one, for a whole column."""

from torch import Tensor

from strcol._core.order import Order
from strcol._core.strings import Strings
from strcol._kernels import adaptive, static
from strcol._kernels.on_tensors import TorchKernels


def argsort(kernels: TorchKernels, strings: Strings[Tensor], order: Order) -> Tensor:
    """The stable order, for a caller that allows counts to be read back."""
    if static.is_quicker(strings):
        return static.argsort(strings, order)
    return adaptive.argsort(kernels, strings, order)
