"""Take rows from a pandas Series or DataFrame: whole in pandas, or in part on the engine."""

from typing import Any

import numpy as np
import pandas as pd
import pyarrow as pa

from strcol._core import tuning
from strcol._core.strings import INT32_MAX
from strcol._engines.base import Engine
from strcol._interop import vectors
from strcol._interop.arrow import buffers
from strcol._interop.pandas import (
    as_series,
    is_held_by_arrow,
    is_laid_out_as_arrow,
    lend,
    restore,
    to_arrow,
)
from strcol._interop.vectors import Vector


class Taking:
    """One selection of rows, by a mask or by positions."""

    def __init__(self, data: Any, selection: Vector, engine: Engine[Any]) -> None:
        self._data, self._engine = data, engine
        self._selection, self._rows = selection, vectors.host_positions(selection)
        self._dtypes, self._length = dtypes_of(data), len(data)

    def result(self) -> Any:
        dtypes, count = self._dtypes, len(self._rows)
        in_arrow = [number for number, dtype in enumerate(dtypes) if may_fail_in_pandas(dtype)]
        is_small = count < tuning.PANDAS_TAKE_ROWS and all(map(self._is_safe, in_arrow))
        if is_small and self._repays_going_by_column():
            return self._apart(in_arrow, self._rows, by_column=True)
        if (is_small or not in_arrow) and not isinstance(self._data.index.dtype, pd.ArrowDtype):
            return self._whole()

        plain = [number for number, dtype in enumerate(dtypes) if is_laid_out_as_arrow(dtype)]
        if len(plain) <= tuning.PANDAS_SEPARATE_COLUMNS:
            in_arrow = sorted({*in_arrow, *plain})  # They fill the threads that strings leave idle.
        return self._apart(in_arrow, self._selection if self._keeps_mask() else self._rows)

    def _is_safe(self, number: int) -> bool:
        """Whether pandas can take a few rows from a column on which it may fail."""
        if isinstance(dtype := self._dtypes[number], pd.StringDtype):
            return True
        if not isinstance(dtype, pd.ArrowDtype) or self._length >= tuning.PANDAS_TAKE_ROWS:
            return False
        if not buffers.is_flat(kind := dtype.pyarrow_dtype):
            return False
        if not buffers.has_narrow_offsets(kind):
            return True
        column, rows = to_arrow(self._column(number)), max(len(self._rows), self._length)
        # The size of all the strings bounds the longest, and is quicker to find.
        return rows * column.nbytes < INT32_MAX or rows * buffers.longest(column) < INT32_MAX

    def _count_chunked(self) -> int:
        """pandas' readers leave strings in long chunks, and its take first joins them."""
        if self._length < 2 * tuning.PANDAS_TAKE_ROWS:
            return 0
        numbers = (n for n, dtype in enumerate(self._dtypes) if is_held_by_arrow(dtype))
        columns = (self._array(number).__arrow_array__() for number in numbers)
        return sum(it.num_chunks > 1 and not buffers.has_short_chunks(it) for it in columns)

    def _repays_going_by_column(self) -> bool:
        each = tuning.PANDAS_JOINED_ROWS + tuning.PANDAS_JOINED_ROWS_PER_INDEX * len(self._rows)
        return self._count_chunked() * self._length > each * len(self._dtypes)

    def _keeps_mask(self) -> bool:
        """Given a mask, the engine need not join chunks. A few rows are better left in one."""
        return (
            isinstance(self._selection, pa.BooleanArray)
            and len(self._rows) > tuning.PANDAS_TAKE_ROWS
            and self._count_chunked() > len(self._dtypes) * tuning.PANDAS_CHUNKED_SHARE
        )

    def _whole(self) -> Any:
        data, taken = self._data, self._data.take(self._rows)
        if data.ndim == 2 and taken.columns is data.columns:
            # pandas 2 shares the labels, so renaming them would reach `data`.
            taken.columns = data.columns.view()
        return taken

    def _apart(self, in_arrow: list[int], selection: Vector, *, by_column: bool = False) -> Any:
        """The engine takes the columns `in_arrow`, and pandas the others."""
        data, rows = self._data, self._rows
        arrays = self._on_engine(list(map(self._column, in_arrow)), selection)
        if is_held_by_arrow(data.index.dtype):
            index = pd.Index(self._on_engine([data.index], rows)[0], name=data.index.name)
        else:
            index = data.index.take(rows)
        if data.ndim == 1:
            values = arrays[0] if arrays else data.array.take(rows)
            return _like(data, pd.Series(values, index, data.dtype, data.name, copy=False))

        others = sorted(set(range(data.shape[1])).difference(in_arrow))
        columns = dict(zip(in_arrow, arrays, strict=True))
        # pandas 2 copies columns to pick them, and cannot join or reorder big-endian ones.
        if by_column or any(_is_big_endian(array.dtype) for array in arrays):
            columns |= {n: as_series(self._array(n)[rows], self._dtypes[n]) for n in others}
            columns, others = dict(sorted(columns.items())), []
        result: Any = pd.DataFrame(columns, range(len(rows)), copy=False)
        if others:
            rest = pd.DataFrame(data, copy=False).iloc[:, others].reset_index(drop=True)
            rest = rest.take(rows).reset_index(drop=True)
            result = pd.concat([rest, result], axis=1, ignore_index=True)
            result = result.take(np.argsort([*others, *in_arrow]), axis=1)
        result.index, result.columns = index, data.columns.view()
        return _like(data, result.copy() if by_column else result)  # The copy joins its blocks.

    def _on_engine(self, columns: list[Any], selection: Vector) -> list[Any]:
        """The rows of Series or Indexes, as arrays of their dtypes. Sparse ones take their own."""
        lent = [lend(it) for it in columns if not _is_widened(it.dtype)]
        taken = iter(self._engine.take(lent, selection) if lent else [])
        return [
            it.array.take(self._rows) if _is_widened(it.dtype) else restore(next(taken), it.dtype)
            for it in columns
        ]

    def _array(self, number: int) -> Any:
        """`data[label]` would make a deep copy of `attrs` for each column."""
        return self._data.array if self._data.ndim == 1 else self._data._mgr.iget_values(number)

    def _column(self, number: int) -> Any:
        return as_series(self._array(number), self._dtypes[number])


def dtypes_of(data: Any) -> list[Any]:
    """`data.dtypes` builds a Series, which takes a sixth as long as sorting a small frame."""
    return [data.dtype] if data.ndim == 1 else data._mgr.get_dtypes().tolist()


def may_fail_in_pandas(dtype: Any) -> bool:
    """It refuses big-endian numbers, and pyarrow's take fails on views and past 2 GiB."""
    return _is_big_endian(dtype) or is_held_by_arrow(dtype) or _is_widened(dtype)


def _is_widened(dtype: Any) -> bool:
    """A frame's take widens sparse values to suit their fill value, where their own does not."""
    return isinstance(dtype, pd.SparseDtype) and np.dtype(type(dtype.fill_value)) != dtype.subtype


def _is_big_endian(dtype: Any) -> bool:
    return is_laid_out_as_arrow(dtype) and not dtype.isnative


def _like(data: Any, plain: Any) -> Any:
    """Give a finished result its class as pandas does, for a subclass may check its columns."""
    return data._constructor_from_mgr(plain._mgr, plain.axes).__finalize__(data, method="take")
