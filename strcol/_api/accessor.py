"""`df.col` and `Series.tsort`: the functions, spelled as `sort_values` is."""

from __future__ import annotations

import functools
import inspect
from collections.abc import Callable, Sequence
from typing import Any, Generic, Literal, TypeAlias, TypeVar, get_args

from strcol._adapters import wrap
from strcol._api import functions
from strcol._api.types import Labelled
from strcol._core import options
from strcol._core.options import By, Collations, Device, EngineName, Flags
from strcol._interop.libraries import is_from

Data = TypeVar("Data", bound=Labelled)
NaPosition: TypeAlias = Literal["first", "last"]

_FUNCTIONS = {
    name: function
    for name, function in inspect.getmembers(functions, inspect.isfunction)
    if function.__module__ == functions.__name__ and not name.startswith("_")
}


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


class Accessor(Generic[Data]):
    """strcol's functions as methods: `df.col.top_k(5, "job")` is `strcol.top_k(df, 5, "job")`."""

    def __init__(self, data: Data) -> None:
        self._data = data

    def tsort(
        self,
        by: By = None,
        *,
        ascending: Flags = True,
        na_position: NaPosition | Sequence[NaPosition] = "last",
        ignore_index: bool = False,
        collation: Collations = "bytes",
        engine: EngineName = "auto",
        device: Device = None,
    ) -> Data:
        """Sort as `sort_values(kind="stable")` does. See `strcol.sort`.

        `ascending`, `na_position` and `collation` each take one value, or one per key.
        """
        ignore_index = options.check_flag("ignore_index", ignore_index)
        by = options.listed("by", by)
        result: Any = functions.sort(
            self._data,
            by,
            descending=self._translate("ascending", ascending, by, _is_descending),
            nulls_last=self._translate("na_position", na_position, by, _is_nulls_last),
            collation=collation,
            engine=engine,
            device=device,
        )
        if ignore_index and is_from("dask.dataframe", result):
            from strcol._dask import renumber

            return renumber(result)
        has_index = not is_from("polars", result)
        return result.reset_index(drop=True) if ignore_index and has_index else result

    def _translate(self, name: str, option: Any, by: By, convert: Callable[[Any], bool]) -> Flags:
        """Convert an option's one value, or each of its values."""
        if options.is_one_value(option):
            return convert(option)
        # Counted here, so that a wrong length is reported under the name that the caller used.
        data: Any = self._data
        if is_from("dask.dataframe", data):
            from strcol._dask.expressions import stand_in

            data = stand_in(data)
        frame = wrap(data)
        keys = list(map(frame.label, frame.key_numbers(by)))
        return [convert(item) for item in options.per_key(name, option, keys)]

    def __getattr__(self, name: str) -> Callable[..., Any]:
        if name not in _FUNCTIONS:
            raise AttributeError(
                f"df.col has no attribute {name!r}: this frame has no column called 'col', "
                f"so df.col is strcol's accessor, which offers {', '.join(dir(self))}"
            )
        method = functools.partial(_FUNCTIONS[name], self._data)
        method.__doc__ = _FUNCTIONS[name].__doc__
        return method

    def __dir__(self) -> list[str]:
        return ["tsort", *_FUNCTIONS]


def tsort(self: Data, /, *keys: Any, **keywords: Any) -> Data:
    """Sort this Series as `sort_values(kind="stable")` does. See `strcol.sort`."""
    if keys or "by" in keywords:
        raise TypeError(
            "Series.tsort() takes no key, and its options go by name. In a frame with a column "
            "called 'col', df.col is that column; sort the frame with strcol.sort(df, by)"
        )
    return Accessor(self).tsort(**keywords)


# `help` and notebooks show what it really takes: the accessor's options, without `by`.
_SIGNATURE = inspect.signature(Accessor.tsort)
_PARAMETERS = [each for each in _SIGNATURE.parameters.values() if each.name != "by"]
vars(tsort)["__signature__"] = _SIGNATURE.replace(parameters=_PARAMETERS)


def _has_col(frame: Any) -> bool:
    # Asking cuDF for `columns` would build a pandas Index on every access.
    return "col" in (frame if is_from("cudf", frame) else frame.columns)


def _is_descending(ascending: Any) -> bool:
    # sort_values also takes 0 and 1.
    return not (ascending if ascending in (0, 1) else options.check_flag("ascending", ascending))


def _is_nulls_last(na_position: Any) -> bool:
    return options.check_choice("na_position", na_position, get_args(NaPosition)) == "last"
