"""cudf.pandas objects: proxies for data that is held by cuDF or by pandas."""

from __future__ import annotations

from collections.abc import Hashable, Sequence
from contextlib import AbstractContextManager
from typing import Any

from strcol._adapters import is_from
from strcol._adapters.base import Frame
from strcol._engines.base import Engine
from strcol._keys import Column
from strcol._vectors import Vector

# `selectors` imports this module for every caller, so cuDF and pandas are imported where used.


def unwrap(proxy: Any) -> Any:
    """The cuDF object behind a proxy, or the pandas one if its data cannot reach the GPU."""
    try:
        return proxy.as_gpu_object()
    except Exception:  # cudf.pandas, too, takes any failure to mean "stay on the CPU".
        return proxy.as_cpu_object()


class ProxyFrame(Frame):
    def __init__(self, proxy: Any) -> None:
        from strcol._adapters.cudf import CudfFrame
        from strcol._adapters.pandas import PandasFrame

        data = unwrap(proxy)
        self.on_gpu = is_from("cudf", data)
        self._inner: Frame = CudfFrame(data) if self.on_gpu else PandasFrame(data)
        self.rows = self._inner.rows

    @property
    def labels(self) -> Sequence[Hashable] | None:
        return self._inner.labels

    def describe(self, number: int) -> str:
        return self._inner.describe(number)

    def holds_strings(self, number: int) -> bool:
        with _real_pandas():
            return self._inner.holds_strings(number)

    def comparable(self, number: int, collation: str) -> Column:
        with _real_pandas():
            return self._inner.comparable(number, collation)

    def take(self, positions: Vector, engine: Engine) -> Any:
        with _real_pandas():
            result = self._inner.take(positions, engine)
        return _as_proxy(result)

    def wrap_positions(self, positions: Vector) -> Any:
        with _real_pandas():
            result = self._inner.wrap_positions(positions)
        return _as_proxy(result)


def _real_pandas() -> AbstractContextManager[Any]:
    """Within this block, names in the `pandas` module are pandas' own rather than proxies."""
    from cudf.pandas.module_accelerator import disable_module_accelerator

    return disable_module_accelerator()


def _as_proxy(data: Any) -> Any:
    from cudf.pandas import as_proxy_object

    return as_proxy_object(data)
