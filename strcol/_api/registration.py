"""Attach the accessor to each dataframe library, whenever that library is imported."""

from types import ModuleType

import wrapt

# The last is where cudf.pandas defines the proxy classes that stand in for pandas' own.
_LIBRARIES = ("pandas", "cudf", "dask.dataframe", "cudf.pandas._wrappers.pandas")


def register_on_import() -> None:
    for library in _LIBRARIES:
        wrapt.register_post_import_hook(_register, library)


def _register(library: ModuleType) -> None:
    from strcol._api.accessor import ColAttribute, tsort  # It imports pyarrow and NumPy.

    # A library's own registration would hide a column named "col", and break assigning to it.
    # `type.__setattr__` keeps cudf.pandas from mirroring its proxies' attributes onto pandas.
    type.__setattr__(library.DataFrame, "col", ColAttribute())
    type.__setattr__(library.Series, "tsort", tsort)
