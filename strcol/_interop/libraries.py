"""Which library a value is from, and which libraries can be used.

Only modules that are already imported are consulted about a value: it cannot come from any other.
"""

import functools
import importlib.util
import sys
from typing import Any


def is_from(module: str, value: Any) -> bool:
    """Whether `value` is a Series or DataFrame of `module`."""
    library = sys.modules.get(module)
    return library is not None and isinstance(value, (library.Series, library.DataFrame))


def is_tensor(value: Any) -> bool:
    return "torch" in sys.modules and isinstance(value, sys.modules["torch"].Tensor)


def is_string_column(value: Any) -> bool:
    return isinstance(value, getattr(sys.modules.get("strcol._tensor.column"), "StringColumn", ()))


def is_proxy(value: Any) -> bool:
    """Whether `value` comes from cudf.pandas."""
    return "cudf.pandas" in sys.modules and sys.modules["cudf.pandas"].is_proxy_object(value)


def unwrap_proxy(proxy: Any) -> Any:
    """The cuDF object behind a proxy, or the pandas one if its data cannot reach the GPU."""
    try:
        return proxy.as_gpu_object()
    except Exception:  # cudf.pandas, too, takes any failure to mean "stay on the CPU".
        return proxy.as_cpu_object()


@functools.cache
def has_cudf() -> bool:
    return importlib.util.find_spec("pylibcudf") is not None


def torch_sees_gpu() -> bool:
    import torch

    return torch.cuda.is_available()
