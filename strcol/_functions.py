"""The public functions. Each one wraps its data, picks a route, finds positions and takes."""

from __future__ import annotations

import functools
import importlib
import operator
from collections.abc import Callable, Sequence
from typing import Any, ParamSpec, TypeAlias, TypeVar

import numpy as np

from strcol import _routing
from strcol._adapters import is_from, selectors, wrap
from strcol._engines.base import Engine
from strcol._keys import check_choice
from strcol._warnings import warn

Flags: TypeAlias = bool | Sequence[bool]
Collations: TypeAlias = str | Sequence[str]

Arguments = ParamSpec("Arguments")
Result = TypeVar("Result")

_NO_ROWS = np.empty(0, np.int64)


def _also_on_dask(function: Callable[Arguments, Result]) -> Callable[Arguments, Result]:
    """Send a Dask collection to the lazy function of the same name."""

    @functools.wraps(function)
    def dispatch(*args: Arguments.args, **kwargs: Arguments.kwargs) -> Result:
        if not is_from("dask.dataframe", args[0] if args else kwargs.get("data")):
            return function(*args, **kwargs)
        lazy = importlib.import_module("strcol._dask")
        return lazy.call(function, *args, **kwargs)

    return dispatch


@_also_on_dask
def sort(
    data: Any,
    by: Any = None,
    *,
    descending: Flags = False,
    nulls_last: Flags = True,
    collation: Collations = "bytes",
    engine: str = "auto",
    device: Any = None,
) -> Any:
    """Sort a column or a table, stably in both directions, in unsigned byte order.

    Parameters
    ----------
    data
        A pyarrow, pandas, cuDF or Dask column or table, or any Arrow PyCapsule exporter.
        It is never written to.
    by
        A column name or a list of names. None means the string columns, left to right.
    descending, nulls_last
        One value, or one per key. Nulls, and NaN with them, go last in both directions.
    collation
        "bytes", "casefold", "natural" or "natural_casefold"; one value, or one per key.
    engine
        "auto", "arrow", "native" or "cudf". It changes the speed, never the answer.
    device
        "cpu" or "cuda": where the work is done. The result is always where the data was.

    Returns
    -------
    A compact copy of the same kind as `data`; pyarrow for a PyCapsule exporter.

    Examples
    --------
    >>> import pyarrow as pa, strcol
    >>> strcol.sort(pa.array(["pear", None, "fig"])).to_pylist()
    ['fig', 'pear', None]
    """
    frame = wrap(data)
    keys = frame.keys(by, descending, nulls_last, collation)
    route = _routing.choose(keys, on_gpu=frame.on_gpu, engine=engine, device=device)
    if route.engine == "arrow" and (values := frame.sorted_values(keys[0])) is not None:
        return values
    return route.run(lambda on: frame.take(on.argsort(keys) if frame.rows else _NO_ROWS, on))


@_also_on_dask
def argsort(
    data: Any,
    by: Any = None,
    *,
    descending: Flags = False,
    nulls_last: Flags = True,
    collation: Collations = "bytes",
    engine: str = "auto",
    device: Any = None,
) -> Any:
    """The int64 positions that `sort` would take, as a column of the data's own library.

    >>> import pyarrow as pa, strcol
    >>> strcol.argsort(pa.array(["b", "a", "b"]), descending=True).to_pylist()
    [0, 2, 1]
    """
    frame = wrap(data)
    keys = frame.keys(by, descending, nulls_last, collation)
    route = _routing.choose(keys, on_gpu=frame.on_gpu, engine=engine, device=device)
    return route.run(lambda on: frame.wrap_positions(on.argsort(keys) if frame.rows else _NO_ROWS))


@_also_on_dask
def top_k(
    data: Any,
    k: int,
    by: Any = None,
    *,
    descending: Flags = False,
    nulls_last: Flags = True,
    collation: Collations = "bytes",
    engine: str = "auto",
    device: Any = None,
) -> Any:
    """Exactly the first `k` rows of `sort`, found without sorting the rest.

    >>> import pyarrow as pa, strcol
    >>> strcol.top_k(pa.array(["pear", None, "fig", "kiwi"]), 2).to_pylist()
    ['fig', 'kiwi']
    """
    frame = wrap(data)
    k = min(check_count(k), frame.rows)
    keys = frame.keys(by, descending, nulls_last, collation)
    route = _routing.choose(keys, on_gpu=frame.on_gpu, engine=engine, device=device)
    return route.run(lambda on: frame.take(on.top_k(keys, k) if k else _NO_ROWS, on))


@_also_on_dask
def is_sorted(
    data: Any,
    by: Any = None,
    *,
    descending: Flags = False,
    nulls_last: Flags = True,
    collation: Collations = "bytes",
    engine: str = "auto",
    device: Any = None,
) -> bool:
    """Whether `sort` would leave every row where it is. It takes one pass at most.

    >>> import pyarrow as pa, strcol
    >>> strcol.is_sorted(pa.array(["f2", "f10"]), collation="natural")
    True
    """
    frame = wrap(data)
    keys = frame.keys(by, descending, nulls_last, collation)
    route = _routing.choose(keys, on_gpu=frame.on_gpu, engine=engine, device=device)
    return frame.rows < 2 or route.run(lambda on: on.is_sorted(keys))


@_also_on_dask
def explain(
    data: Any,
    by: Any = None,
    *,
    descending: Flags = False,
    nulls_last: Flags = True,
    collation: Collations = "bytes",
    engine: str = "auto",
    device: Any = None,
) -> _routing.Explanation:
    """Say where `sort` would run, without sorting: `.engine`, `.reason` and `.max_bytes`.

    >>> import pyarrow as pa, strcol
    >>> strcol.explain(pa.array(["pear", "fig"]))
    engine: arrow
    reason: the data is on the CPU
    longest key: 4 bytes
    """
    frame = wrap(data)
    keys = frame.keys(by, descending, nulls_last, collation)
    route = _routing.choose(keys, on_gpu=frame.on_gpu, engine=engine, device=device)
    return _routing.Explanation(route.engine, route.reason, _routing.longest_key(keys))


@_also_on_dask
def take(data: Any, indices: Any, *, engine: str = "auto", device: Any = None) -> Any:
    """Copy the rows at `indices`, which may repeat. Negative ones count from the end.

    An index out of range is an IndexError, and a null index a ValueError.

    >>> import pyarrow as pa, strcol
    >>> strcol.take(pa.array(["a", "b", "c"]), [-1, 0, 0]).to_pylist()
    ['c', 'a', 'a']
    """
    frame = wrap(data)
    positions = selectors.as_positions(indices, frame.rows)
    route = _routing.choose((), on_gpu=frame.on_gpu, engine=engine, device=device)
    return route.run(lambda on: frame.take(positions, on))


@_also_on_dask
def filter(data: Any, mask: Any, *, engine: str = "auto", device: Any = None) -> Any:
    """Copy the rows where `mask` is true, in order. A null in the mask drops its row.

    >>> import pyarrow as pa, strcol
    >>> strcol.filter(pa.array(["a", "b", "c"]), [True, None, True]).to_pylist()
    ['a', 'c']
    """
    frame = wrap(data)
    flags = selectors.as_mask("mask", mask, data, frame.rows)
    route = _routing.choose((), on_gpu=frame.on_gpu, engine=engine, device=device)
    return route.run(lambda on: frame.take(on.select(flags), on))


@_also_on_dask
def partition(
    data: Any, first: Any, second: Any, *, engine: str = "auto", device: Any = None
) -> tuple[Any, Any, Any]:
    """Split the rows three ways, each in input order: first, second but not first, the rest.

    >>> import pyarrow as pa, strcol
    >>> runs = strcol.partition(pa.array(["a", "b", "c"]), [False, True, False], [True, True, None])
    >>> [run.to_pylist() for run in runs]
    [['b'], ['a'], ['c']]
    """
    frame = wrap(data)
    in_first = selectors.as_mask("first", first, data, frame.rows)
    in_second = selectors.as_mask("second", second, data, frame.rows)
    route = _routing.choose((), on_gpu=frame.on_gpu, engine=engine, device=device)

    def work(on: Engine) -> tuple[Any, Any, Any]:
        one, two, rest = on.partition(in_first, in_second)
        return frame.take(one, on), frame.take(two, on), frame.take(rest, on)

    return route.run(work)


@_also_on_dask
def distinct(
    data: Any, by: Any = None, *, keep: str = "first", engine: str = "auto", device: Any = None
) -> Any:
    """Keep the "first" or the "last" whole row of each key, in input order. Nulls are equal.

    Without `by`, the keys are the string columns, and a warning names any others.

    >>> import pyarrow as pa, strcol
    >>> strcol.distinct(pa.array(["a", None, "", "a"]), keep="last").to_pylist()
    [None, '', 'a']
    """
    frame = wrap(data)
    check_choice("keep", keep, ("first", "last"))
    keys = frame.keys(by)
    if by is None and (ignored := frame.list_non_string_columns()):
        warn(
            "distinct without by= compares only the string columns, so rows that differ only in "
            f"the others count as repeats (ignored {ignored}); name the keys with by="
        )
    route = _routing.choose(keys, on_gpu=frame.on_gpu, engine=engine, device=device)
    if route.engine == "arrow" and keep == "first" and (values := frame.unique()) is not None:
        return values
    return route.run(lambda on: frame.take(on.distinct(keys, keep) if frame.rows else _NO_ROWS, on))


def check_count(k: Any) -> int:
    if isinstance(k, bool) or not hasattr(k, "__index__"):
        raise TypeError(f"k must be an integer, not {k!r}")
    if k < 0:
        raise ValueError(f"k must not be negative, got {k}; descending=True gives the other end")
    return operator.index(k)
