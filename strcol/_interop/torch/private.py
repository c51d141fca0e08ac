"""Every private part of torch that strcol uses. tests/test_private_apis.py watches them."""

from torch import _assert_async as assert_async
from torch.utils import _pytree as pytree
from torch.utils._python_dispatch import is_in_torch_dispatch_mode

__all__ = ["assert_async", "is_in_torch_dispatch_mode", "pytree"]
