"""Exact, fast sorting and selection of string columns for cuDF, Arrow and pandas."""

import importlib as _importlib
import typing as _typing

from strcol._api.registration import register_on_import as _register_on_import
from strcol._core.loading import importing as _importing

if _typing.TYPE_CHECKING:
    from strcol._api.functions import (
        argsort,
        distinct,
        explain,
        factorize,
        filter,
        is_sorted,
        partition,
        rank,
        searchsorted,
        sort,
        take,
        top_k,
    )
    from strcol._interop.cudf.pool import use_rmm
    from strcol._tensor.column import StringColumn
    from strcol._tensor.graph import capture
    from strcol._tensor.vocabulary import Vocabulary

__version__ = "0.1.0"
__all__ = [
    "StringColumn",
    "Vocabulary",
    "argsort",
    "capture",
    "distinct",
    "explain",
    "factorize",
    "filter",
    "is_sorted",
    "partition",
    "rank",
    "searchsorted",
    "sort",
    "take",
    "top_k",
    "use_rmm",
]

_HOMES = dict.fromkeys(__all__, "_api.functions") | {
    "StringColumn": "_tensor.column",
    "Vocabulary": "_tensor.vocabulary",
    "capture": "_tensor.graph",
    "use_rmm": "_interop.cudf.pool",
}


if not _typing.TYPE_CHECKING:  # Otherwise a checker would accept any misspelt name.

    def __getattr__(name: str) -> _typing.Any:
        # Names load on first use: importing torch takes seconds, and most jobs never need it.
        if name not in _HOMES:
            raise AttributeError(f"module 'strcol' has no attribute {name!r}")
        with _importing:
            home = _importlib.import_module(f"strcol.{_HOMES[name]}")
        return globals().setdefault(name, getattr(home, name))


def __dir__() -> list[str]:
    return [*__all__, "__version__"]


_register_on_import()
