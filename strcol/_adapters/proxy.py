"""cudf.pandas objects: proxies for data that is held by cuDF or by pandas."""

from collections.abc import Callable, Hashable, Sequence
from typing import Any

from cudf.pandas import as_proxy_object
from cudf.pandas.module_accelerator import disable_module_accelerator as real_pandas

from strcol._adapters.base import Frame
from strcol._adapters.cudf import CudfFrame
from strcol._adapters.pandas import PandasFrame
from strcol._core.order import Need
from strcol._engines.base import Engine
from strcol._interop.columns import Column
from strcol._interop.libraries import is_from, unwrap_proxy
from strcol._interop.vectors import Vector


class ProxyFrame(Frame):
    """Within `real_pandas`, names in the `pandas` module are pandas' own rather than proxies."""

    def __init__(self, proxy: Any) -> None:
        data = unwrap_proxy(proxy)
        self.on_gpu = is_from("cudf", data)
        inner = self._inner = CudfFrame(data) if self.on_gpu else PandasFrame(data)
        self.rows, self.labels, self.name = inner.rows, inner.labels, inner.name

    def holds_strings(self, number: int) -> bool:
        with real_pandas():
            return self._inner.holds_strings(number)

    def comparable(self, number: int, collation: str, need: Need) -> Column:
        with real_pandas():
            return self._inner.comparable(number, collation, need)

    def level_names(self) -> Sequence[Hashable]:
        with real_pandas():
            return self._inner.level_names()

    def values(self, number: int) -> Column:
        with real_pandas():
            return self._inner.values(number)

    def take(self, positions: Vector, engine: Engine[Any]) -> Any:
        return _as_proxy(self._inner.take, positions, engine)

    def take_keys(self, numbers: Sequence[int], positions: Vector, engine: Engine[Any]) -> Any:
        return _as_proxy(self._inner.take_keys, numbers, positions, engine)

    def wrap_positions(self, positions: Vector) -> Any:
        return _as_proxy(self._inner.wrap_positions, positions)

    def wrap_per_row(self, integers: Vector) -> Any:
        return _as_proxy(self._inner.wrap_per_row, integers)


def _as_proxy(build: Callable[..., Any], *arguments: Any) -> Any:
    with real_pandas():
        result = build(*arguments)
    return as_proxy_object(result)
