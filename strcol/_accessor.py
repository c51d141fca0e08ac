"""`df.col` and `Series.tsort`: the functions, spelled as `sort_values` is."""

from __future__ import annotations

import functools
import importlib
from collections.abc import Callable
from typing import Any

import strcol
from strcol._keys import check_choice, check_flag, per_key

_FUNCTIONS = (
    "sort",
    "argsort",
    "top_k",
    "is_sorted",
    "explain",
    "take",
    "filter",
    "partition",
    "distinct",
)


class ColAttribute:
    """`df.col`: the column of that name if there is one, and otherwise the accessor."""

    def __get__(self, frame: Any, owner: type | None = None) -> Any:
        if frame is None:
            return Accessor
        if _has_col(frame):
            return frame["col"]
        return vars(frame)["col"] if "col" in vars(frame) else Accessor(frame)

    def __set__(self, frame: Any, value: Any) -> None:
        if _has_col(frame):
            frame["col"] = value
        else:
            vars(frame)["col"] = value

    def __delete__(self, frame: Any) -> None:
        if "col" not in vars(frame):
            raise AttributeError("col")
        del vars(frame)["col"]


class Accessor:
    """strcol's functions as methods: `df.col.top_k(5, "job")` is `strcol.top_k(df, 5, "job")`."""

    def __init__(self, frame: Any) -> None:
        self._frame = frame

    def tsort(
        self,
        by: Any = None,
        *,
        ascending: Any = True,
        na_position: Any = "last",
        ignore_index: bool = False,
        collation: Any = "bytes",
        engine: str = "auto",
        device: Any = None,
    ) -> Any:
        """Sort as `sort_values(kind="stable")` does. See `strcol.sort`.

        `ascending`, `na_position` and `collation` each take one value, or one per key.
        """
        return _sort_values(
            self._frame, by, ascending, na_position, ignore_index, collation, engine, device
        )

    def __getattr__(self, name: str) -> Callable[..., Any]:
        if name not in _FUNCTIONS:
            raise AttributeError(
                f"df.col has no attribute {name!r}: this frame has no column called 'col', "
                f"so df.col is strcol's accessor, which offers {', '.join(dir(self))}"
            )
        function = getattr(strcol, name)
        method = functools.partial(function, self._frame)
        method.__doc__ = function.__doc__
        return method

    def __dir__(self) -> list[str]:
        return ["tsort", *_FUNCTIONS]


def tsort(
    series: Any,
    /,
    *keys: Any,
    ascending: Any = True,
    na_position: Any = "last",
    ignore_index: bool = False,
    collation: Any = "bytes",
    engine: str = "auto",
    device: Any = None,
    **unknown: Any,
) -> Any:
    """Sort this Series as `sort_values(kind="stable")` does. See `strcol.sort`."""
    if keys or "by" in unknown:
        raise TypeError(
            "Series.tsort() takes no key. In a frame with a column called 'col', df.col is that "
            "column; sort the frame with strcol.sort(df, by)"
        )
    if unknown:
        raise TypeError(f"tsort() got an unexpected keyword argument {next(iter(unknown))!r}")
    return _sort_values(
        series, None, ascending, na_position, ignore_index, collation, engine, device
    )


def _has_col(frame: Any) -> bool:
    # Asking cuDF for `columns` would build a pandas Index on every access.
    on_gpu = type(frame).__module__.startswith("cudf.core")
    return "col" in (frame if on_gpu else frame.columns)


def _sort_values(
    data: Any,
    by: Any,
    ascending: Any,
    na_position: Any,
    ignore_index: bool,
    collation: Any,
    engine: str,
    device: Any,
) -> Any:
    ignore_index = check_flag("ignore_index", ignore_index)
    result = strcol.sort(
        data,
        by,
        descending=_translate("ascending", ascending, data, by, _is_descending),
        nulls_last=_translate("na_position", na_position, data, by, _is_nulls_last),
        collation=collation,
        engine=engine,
        device=device,
    )
    if not ignore_index:
        return result
    if _is_dask(result):
        # Dask's own reset_index would count from zero in every partition.
        return importlib.import_module("strcol._dask").renumber(result)
    return result.reset_index(drop=True)


def _is_dask(data: Any) -> bool:
    from strcol._adapters import is_from

    return is_from("dask.dataframe", data)


def _translate(name: str, value: Any, data: Any, by: Any, convert: Callable[[Any], bool]) -> Any:
    """Convert an option's one value, or each of its values."""
    if isinstance(value, str) or not hasattr(value, "__len__"):
        return convert(value)
    from strcol._adapters import wrap

    # Counted here, so that a wrong length is reported under the name that the caller used.
    keys = len(wrap(data._meta if _is_dask(data) else data).key_numbers(by))
    return [convert(item) for item in per_key(name, value, keys)]


def _is_descending(ascending: Any) -> bool:
    # sort_values also takes 0 and 1.
    return not (ascending if ascending in (0, 1) else check_flag("ascending", ascending))


def _is_nulls_last(na_position: Any) -> bool:
    return check_choice("na_position", na_position, ("first", "last")) == "last"
