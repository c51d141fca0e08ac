"""Check a call on a collection's empty stand-in, then add it to the query plan."""

from __future__ import annotations

import inspect
import operator
from collections.abc import Callable
from typing import Any

from dask.dataframe import Series
from dask.dataframe.dask_expr import new_collection

from strcol._adapters import wrap
from strcol._dask import expressions
from strcol._dask.blocks import Ordering
from strcol._routing import check_device, with_override

_WAYS_OUT = {
    "argsort": "use strcol.sort, whose index shows where each row came from",
    "is_sorted": "call it on data.compute(), or run `strcol sort --check` on the files",
    "explain": "each partition picks its own engine; call it on data.partitions[0].compute()",
    "take": "use strcol.filter with a mask, or call it on data.compute()",
    "partition": "call strcol.filter once for each part",
}


def call(function: Callable[..., Any], *args: Any, **kwargs: Any) -> Any:
    """The lazy form of `function(*args, **kwargs)`, whose data is a Dask collection."""
    verb = function.__name__
    if verb in _WAYS_OUT:
        raise NotImplementedError(
            f"strcol.{verb} does not work on Dask collections (sort, top_k, filter and distinct "
            f"do); {_WAYS_OUT[verb]}"
        )
    bound = inspect.signature(function).bind(*args, **kwargs)
    bound.apply_defaults()
    options = dict(bound.arguments)
    data = options.pop("data")
    # The variable covers the whole job, and workers do not share this environment.
    options["engine"] = with_override(options["engine"])
    options["device"] = check_device(options["device"])
    if verb == "filter":
        return _filter(function, data, **options)

    function(data._meta, **options)
    by = _key_labels(data._meta, options.pop("by"))
    if verb == "top_k":
        k = operator.index(options.pop("k"))
        plan = expressions.StrcolTopK(data.expr, Ordering(by, options), 1, k)
    elif verb == "distinct":
        keep = options.pop("keep")
        plan = expressions.StrcolDistinct(data.expr, Ordering(by, options), data.npartitions, keep)
    else:
        plan = expressions.StrcolSort(data.expr, Ordering(by, options), data.npartitions)
    return new_collection(plan)


def renumber(data: Any) -> Any:
    """Label the rows from 0 up. Dask's `reset_index` starts again in every partition."""
    return new_collection(expressions.StrcolRenumber(data.expr))


def _key_labels(meta: Any, by: Any) -> list[Any] | None:
    """Settle the keys once, so that no two partitions can read `by=None` differently."""
    frame = wrap(meta)
    labels = frame.labels
    if labels is None:
        return None
    keys = [labels[number] for number in frame.key_numbers(by)]
    # In cuDF, the object dtype always means strings.
    if by is None and not frame.on_gpu:
        for key in keys:
            if meta[key].dtype == object:
                raise ValueError(
                    f"by=None means the string columns, but Dask cannot tell whether the object "
                    f"column {key!r} is one; name the keys with by="
                )
    return keys


def _filter(function: Callable[..., Any], data: Any, mask: Any, engine: str, device: Any) -> Any:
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
    # An empty mask of any type passes, so the stand-in needs rows.
    if mask.dtype != object:
        flags = mask._meta_nonempty
        function(flags, flags, engine=engine, device=device)
    return new_collection(expressions.StrcolFilter(data.expr, mask.expr, engine, device))
