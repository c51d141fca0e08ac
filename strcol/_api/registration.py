"""Attach the accessor to each dataframe library, whenever that library is imported."""

from types import ModuleType
from typing import Any

import wrapt

# The last is where cudf.pandas defines the proxy classes that stand in for pandas' own.
_LIBRARIES = ("pandas", "cudf", "dask.dataframe", "cudf.pandas._wrappers.pandas")


def register_on_import() -> None:
    for library in _LIBRARIES:
        wrapt.register_post_import_hook(_register, library)
    wrapt.register_post_import_hook(_register_on_polars, "polars")


def _register_on_polars(polars: ModuleType) -> None:
    def col(data: Any) -> Any:
        """strcol's functions as methods that return Polars objects, with every dtype kept."""
        from strcol._adapters.polars import PolarsFrame
        from strcol._api.accessor import Accessor

        return Accessor[Any](PolarsFrame(data))

    # Polars' own registration would keep each accessor on its frame, in a reference cycle.
    polars.DataFrame.col = polars.Series.col = property(col)


def _register(library: ModuleType) -> None:
    from strcol._api.accessor import ColAttribute, tsort  # It imports pyarrow and NumPy.

    # A library's own registration would hide a column named "col", and break assigning to it.
    # `type.__setattr__` keeps cudf.pandas from mirroring its proxies' attributes onto pandas.
    type.__setattr__(library.DataFrame, "col", ColAttribute())
    type.__setattr__(library.Series, "tsort", tsort)
