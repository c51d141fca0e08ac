"""Every private part of torch that strcol uses. tests/test_private_apis.py watches them."""

from torch import _assert_async as assert_async
from torch._C import _are_functorch_transforms_active as is_in_func_transform
from torch.utils import _pytree as pytree
from torch.utils._python_dispatch import is_in_torch_dispatch_mode
from torch.utils.data._utils.collate import default_collate_fn_map

__all__ = [
    "assert_async",
    "default_collate_fn_map",
    "is_in_func_transform",
    "is_in_torch_dispatch_mode",
    "pytree",
]
