"""Check a call on a collection's empty stand-in, then add it to the query plan."""

import operator
from collections.abc import Callable
from dataclasses import replace
from typing import Any

from dask.dataframe import Series
from dask.dataframe.dask_expr import new_collection

from strcol._adapters import wrap
from strcol._core.options import Keep, Options
from strcol._dask import expressions, masks
from strcol._dask.expressions import stand_in
from strcol._routing import check_device, with_override
from strcol._verbs import distinct, select, sort, top_k

_WAYS_OUT = {
    "argsort": "use strcol.sort, whose index shows where each row came from",
    "is_sorted": "call it on data.compute(), or run `strcol sort --check` on the files",
    "explain": "each partition picks its own engine; call it on data.partitions[0].compute()",
    "rank": "use strcol.sort, or call it on data.compute()",
    "factorize": "number the rows of strcol.distinct, and merge the data with them",
    "take": "use strcol.filter with a mask, or call it on data.compute()",
    "partition": "call strcol.filter once for each part",
}


def lazily(verb: Callable[..., Any], data: Any, *arguments: Any, options: Options) -> Any:
    """The lazy form of `verb(data, *arguments, options)`."""
    if verb not in _PLANS:
        way_out = _WAYS_OUT.get(verb.__name__, "call it on data.compute()")
        raise NotImplementedError(
            f"strcol.{verb.__name__} does not work on Dask collections (sort, top_k, filter and "
            f"distinct do); {way_out}"
        )
    # STRCOL_ENGINE covers the whole job, and workers do not share this environment.
    engine, device = with_override(options.engine), check_device(options.device)
    options = replace(options, engine=engine, device=device)
    return new_collection(_PLANS[verb](data, *arguments, options))


def renumber(data: Any) -> Any:
    """Label the rows from 0 up. Dask's `reset_index` starts again in every partition."""
    return new_collection(expressions.StrcolRenumber(data.expr))


def _sort(data: Any, options: Options) -> Any:
    sort.sort(stand_in(data), options)
    return expressions.StrcolSort(data.expr, _with_named_keys(data, options), data.npartitions)


def _top_k(data: Any, k: int, options: Options) -> Any:
    top_k.top_k(stand_in(data), k, options)
    options, k = _with_named_keys(data, options), operator.index(k)
    if options.per is None:
        return expressions.StrcolTopK(data.expr, options, 1, k)
    return expressions.StrcolTopKPer(data.expr, options, data.npartitions, k)


def _distinct(data: Any, keep: Keep, options: Options) -> Any:
    distinct.distinct(stand_in(data), keep, options)
    options = _with_named_keys(data, options)
    return expressions.StrcolDistinct(data.expr, options, data.npartitions, keep)


def _filter(data: Any, mask: Any, options: Options) -> Any:
    if not isinstance(mask, Series):
        raise TypeError(
            f"the mask for a Dask collection must be a Dask Series, not {type(mask).__name__}; "
            "derive it from the data, as in data['job'] == 'admin'"
        )
    if mask.npartitions != data.npartitions:
        raise ValueError(
            f"mask has {mask.npartitions} partition(s), but the data has {data.npartitions}; "
            "derive the mask from the data, so that their rows line up"
        )
    proof = masks.proof_needed(expressions.fork_of(mask.expr, data.expr))
    # Check the dtype on made-up rows, because an empty mask is accepted whatever its type.
    if mask.dtype != object:
        flags = stand_in(mask, with_rows=True)
        select.filter(flags, flags, options)
    return expressions.StrcolFilter(data.expr, mask.expr, options, proof)


_PLANS: dict[Callable[..., Any], Callable[..., Any]] = {
    sort.sort: _sort,
    top_k.top_k: _top_k,
    distinct.distinct: _distinct,
    select.filter: _filter,
}


def _with_named_keys(data: Any, options: Options) -> Options:
    """Settle the keys once, so that no two partitions can read `by=None` differently."""
    frame = wrap(stand_in(data))
    if options.per is not None:
        options = replace(options, per=list(map(frame.label, frame.key_numbers(options.per))))
    if frame.labels is None and options.by is None:
        return options
    keys = list(map(frame.label, frame.key_numbers(options.by)))
    # In cuDF, the object dtype always means strings.
    if options.by is None and not frame.on_gpu:
        for key in keys:
            if stand_in(data)[key].dtype == object:
                raise ValueError(
                    f"by=None means the string columns, but Dask cannot tell whether the object "
                    f"column {key!r} is one; name the keys with by="
                )
    return replace(options, by=keys)
