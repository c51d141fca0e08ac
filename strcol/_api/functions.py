"""The public functions: their signatures, defaults and documentation."""

from __future__ import annotations

from collections.abc import Callable
from typing import Any, SupportsIndex, Unpack, overload

import pyarrow as pa

from strcol._api.types import AnyData, Data, Equal, Exporter, FromPyarrow, How, Labelled, Where
from strcol._core.options import (
    By,
    Collations,
    Device,
    EngineName,
    Flags,
    Keep,
    Method,
    Options,
    Side,
)
from strcol._interop.libraries import is_from
from strcol._routing import Explanation
from strcol._verbs import distinct as distinct_verb
from strcol._verbs import factorize as factorize_verb
from strcol._verbs import rank as rank_verb
from strcol._verbs import search as search_verb
from strcol._verbs import select as select_verbs
from strcol._verbs import sort as sort_verbs
from strcol._verbs import top_k as top_k_verb


def _run(verb: Callable[..., Any], data: Any, *arguments: Any, options: Options) -> Any:
    if is_from("dask.dataframe", data):
        from strcol._dask import lazily

        return lazily(verb, data, *arguments, options=options)
    return verb(data, *arguments, options)


@overload
def sort(data: Data, by: By = None, **options: Unpack[How]) -> Data: ...
@overload
def sort(data: Exporter, by: By = None, **options: Unpack[How]) -> Any: ...
def sort(
    data: AnyData,
    by: By = None,
    *,
    descending: Flags = False,
    nulls_last: Flags = True,
    collation: Collations = "bytes",
    engine: EngineName = "auto",
    device: Device = None,
) -> Any:
    """Sort a column or a table, stably in both directions, in unsigned byte order.

    Parameters
    ----------
    data
        A pyarrow, pandas, cuDF or Dask column or table, or any Arrow PyCapsule exporter.
        It is never written to.
    by
        The name of a column or an index level, or any list-like of them. None means the string
        columns, left to right.
    descending, nulls_last
        One value, or one per key. Nulls, and NaN with them, go last in both directions.
    collation
        "bytes", "casefold", "natural", "natural_casefold", or a language as in "locale:de"; one
        value, or one per key.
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
    options = Options(by, descending, nulls_last, collation, engine, device)
    return _run(sort_verbs.sort, data, options=options)


@overload
def argsort(data: Labelled, by: By = None, **options: Unpack[How]) -> Any: ...
@overload
def argsort(
    data: FromPyarrow | Exporter, by: By = None, **options: Unpack[How]
) -> pa.Int64Array: ...
def argsort(
    data: AnyData,
    by: By = None,
    *,
    descending: Flags = False,
    nulls_last: Flags = True,
    collation: Collations = "bytes",
    engine: EngineName = "auto",
    device: Device = None,
) -> Any:
    """The int64 positions that `sort` would take, as a column of the data's own library.

    >>> import pyarrow as pa, strcol
    >>> strcol.argsort(pa.array(["b", "a", "b"]), descending=True).to_pylist()
    [0, 2, 1]
    """
    options = Options(by, descending, nulls_last, collation, engine, device)
    return _run(sort_verbs.argsort, data, options=options)


@overload
def top_k(
    data: Data, k: SupportsIndex, by: By = None, *, per: By = None, **options: Unpack[How]
) -> Data: ...
@overload
def top_k(
    data: Exporter, k: SupportsIndex, by: By = None, *, per: By = None, **options: Unpack[How]
) -> Any: ...
def top_k(
    data: AnyData,
    k: SupportsIndex,
    by: By = None,
    *,
    per: By = None,
    descending: Flags = False,
    nulls_last: Flags = True,
    collation: Collations = "bytes",
    engine: EngineName = "auto",
    device: Device = None,
) -> Any:
    """Exactly the first `k` rows of `sort`, found without sorting the rest.

    With `per`, which names keys as `by` does: the rows of `sort` that are among the first `k` of
    their group. Nulls are one group.

    >>> import pyarrow as pa, strcol
    >>> strcol.top_k(pa.array(["pear", None, "fig", "kiwi"]), 2).to_pylist()
    ['fig', 'kiwi']
    >>> log = pa.table({"id": ["a", "b", "a"], "day": [1, 2, 3]})
    >>> strcol.top_k(log, 1, "day", per="id", descending=True).to_pydict()
    {'id': ['a', 'b'], 'day': [3, 2]}
    """
    options = Options(by, descending, nulls_last, collation, engine, device, per)
    return _run(top_k_verb.top_k, data, k, options=options)


def rank(
    data: AnyData,
    by: By = None,
    *,
    method: Method = "min",
    descending: Flags = False,
    nulls_last: Flags = True,
    collation: Collations = "bytes",
    engine: EngineName = "auto",
    device: Device = None,
) -> Any:
    """Each row's place in `sort`, from 1, as an int64 column that keeps the data's index.

    Equal rows get the "min" or the "max" of their places, their "dense" number among the distinct
    keys, or with "first" each its own place. Nulls rank where they sort.

    >>> import pyarrow as pa, strcol
    >>> strcol.rank(pa.array(["b", "a", None, "b"])).to_pylist()
    [2, 1, 4, 2]
    """
    options = Options(by, descending, nulls_last, collation, engine, device)
    return _run(rank_verb.rank, data, method, options=options)


def searchsorted(
    data: AnyData,
    values: Any,
    by: By = None,
    *,
    side: Side = "left",
    descending: Flags = False,
    nulls_last: Flags = True,
    collation: Collations = "bytes",
    engine: EngineName = "auto",
    device: Device = None,
) -> Any:
    """Where each of `values` would be inserted to keep `data` sorted, as an int64 column.

    `data` must be sorted under these options, which is not checked. `values` is a column or a list
    for one key, and a table or a dict with the same keys for several. A single value gives an int.
    The side "left" is before any equal rows, and "right" after them.

    >>> import pyarrow as pa, strcol
    >>> strcol.searchsorted(pa.array(["a", "c", "c", None]), ["c", "d", None]).to_pylist()
    [1, 3, 3]
    """
    options = Options(by, descending, nulls_last, collation, engine, device)
    return _run(search_verb.searchsorted, data, values, side, options=options)


def factorize(
    data: AnyData,
    by: By = None,
    *,
    sort: bool = False,
    collation: Collations = "bytes",
    engine: EngineName = "auto",
    device: Device = None,
) -> tuple[Any, Any]:
    """Number the distinct keys from 0, as they first appear, or in their order if `sort`.

    Returns int64 codes that keep the data's index, and the keys that they stand for: the same kind
    as `data`, with its key columns alone. A row whose keys are all null gets -1. Of values that
    are equal under a collation, the first stands for them all.

    >>> import pyarrow as pa, strcol
    >>> codes, uniques = strcol.factorize(pa.array(["b", None, "a", "b"]))
    >>> codes.to_pylist(), uniques.to_pylist()
    ([0, -1, 1, 0], ['b', 'a'])
    """
    options = Options(by, collation=collation, engine=engine, device=device)
    return _run(factorize_verb.factorize, data, sort, options=options)


def is_sorted(
    data: AnyData,
    by: By = None,
    *,
    descending: Flags = False,
    nulls_last: Flags = True,
    collation: Collations = "bytes",
    engine: EngineName = "auto",
    device: Device = None,
) -> bool:
    """Whether `sort` would leave every row where it is. It takes one pass at most.

    >>> import pyarrow as pa, strcol
    >>> strcol.is_sorted(pa.array(["f2", "f10"]), collation="natural")
    True
    """
    options = Options(by, descending, nulls_last, collation, engine, device)
    return _run(sort_verbs.is_sorted, data, options=options)


def explain(
    data: AnyData,
    by: By = None,
    *,
    descending: Flags = False,
    nulls_last: Flags = True,
    collation: Collations = "bytes",
    engine: EngineName = "auto",
    device: Device = None,
) -> Explanation:
    """Say where `sort` would run, without sorting: `.engine`, `.reason` and `.max_bytes`.

    >>> import pyarrow as pa, strcol
    >>> strcol.explain(pa.array(["pear", "fig"]))
    engine: arrow
    reason: the data is on the CPU
    longest key: 4 bytes
    """
    options = Options(by, descending, nulls_last, collation, engine, device)
    return _run(sort_verbs.explain, data, options=options)


@overload
def take(data: Data, indices: Any, **options: Unpack[Where]) -> Data: ...
@overload
def take(data: Exporter, indices: Any, **options: Unpack[Where]) -> Any: ...
def take(data: AnyData, indices: Any, *, engine: EngineName = "auto", device: Device = None) -> Any:
    """Copy the rows at `indices`, which may repeat. Negative ones count from the end.

    An index out of range is an IndexError, and a null index a ValueError.

    >>> import pyarrow as pa, strcol
    >>> strcol.take(pa.array(["a", "b", "c"]), [-1, 0, 0]).to_pylist()
    ['c', 'a', 'a']
    """
    return _run(select_verbs.take, data, indices, options=Options(engine=engine, device=device))


@overload
def filter(data: Data, mask: Any, **options: Unpack[Where]) -> Data: ...
@overload
def filter(data: Exporter, mask: Any, **options: Unpack[Where]) -> Any: ...
def filter(data: AnyData, mask: Any, *, engine: EngineName = "auto", device: Device = None) -> Any:
    """Copy the rows where `mask` is true, in order. A null in the mask drops its row.

    >>> import pyarrow as pa, strcol
    >>> strcol.filter(pa.array(["a", "b", "c"]), [True, None, True]).to_pylist()
    ['a', 'c']
    """
    return _run(select_verbs.filter, data, mask, options=Options(engine=engine, device=device))


@overload
def partition(
    data: Data, first: Any, second: Any, **options: Unpack[Where]
) -> tuple[Data, Data, Data]: ...
@overload
def partition(
    data: Exporter, first: Any, second: Any, **options: Unpack[Where]
) -> tuple[Any, Any, Any]: ...
def partition(
    data: AnyData, first: Any, second: Any, *, engine: EngineName = "auto", device: Device = None
) -> tuple[Any, Any, Any]:
    """Split the rows three ways, each in input order: first, second but not first, the rest.

    >>> import pyarrow as pa, strcol
    >>> runs = strcol.partition(pa.array(["a", "b", "c"]), [False, True, False], [True, True, None])
    >>> [run.to_pylist() for run in runs]
    [['b'], ['a'], ['c']]
    """
    options = Options(engine=engine, device=device)
    return _run(select_verbs.partition, data, first, second, options=options)


@overload
def distinct(
    data: Data, by: By = None, *, keep: Keep = "first", **options: Unpack[Equal]
) -> Data: ...
@overload
def distinct(
    data: Exporter, by: By = None, *, keep: Keep = "first", **options: Unpack[Equal]
) -> Any: ...
def distinct(
    data: AnyData,
    by: By = None,
    *,
    keep: Keep = "first",
    collation: Collations = "bytes",
    engine: EngineName = "auto",
    device: Device = None,
) -> Any:
    """Keep the "first" or the "last" whole row of each key, in input order. Nulls are equal.

    "none" drops every key that repeats. Without `by`, the keys are the string columns, and a
    warning names any others.

    >>> import pyarrow as pa, strcol
    >>> strcol.distinct(pa.array(["a", None, "", "a"]), keep="last").to_pylist()
    [None, '', 'a']
    """
    options = Options(by, collation=collation, engine=engine, device=device)
    return _run(distinct_verb.distinct, data, keep, options=options)
