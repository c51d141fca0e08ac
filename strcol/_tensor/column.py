"""`StringColumn`: an immutable string column made of torch tensors."""

from __future__ import annotations

from collections.abc import Iterable, Iterator, Sequence
from dataclasses import KW_ONLY, dataclass
from typing import Any, Literal, TypeAlias, overload

import pyarrow as pa
import torch
from numpy.typing import NDArray
from torch import Tensor

from strcol._core.options import check_choice, check_ordered
from strcol._core.strings import Strings
from strcol._interop.arrow import buffers
from strcol._interop.torch import tensors
from strcol._kernels import dispatch
from strcol._tensor import (
    arguments,
    comparisons,
    display,
    exchange,
    loading,
    ranking,
    registration,
    selection,
    sort_operator,
)
from strcol._tensor.arguments import Constant

Device: TypeAlias = torch.device | str | int
Indices: TypeAlias = Tensor | Sequence[int] | NDArray[Any]
Mask: TypeAlias = Tensor | Sequence[bool] | NDArray[Any]
Value: TypeAlias = str | bytes | None


@registration.register
@dataclass(frozen=True, eq=False, repr=False)
class StringColumn:
    """UTF-8 or binary strings in Arrow's and cuDF's layout, as tensors.

    Up to `max_bytes=56`, the selections, sorts, searches, comparisons and `torch.cat` read nothing
    back from the device, and compile with `fullgraph=True` to one graph of ATen operators. Above
    that, what sorts reads counts back, and compiles behind a registered operator. No method writes
    to its input.

    Parameters
    ----------
    offsets
        int32 or int64 [rows + 1]. Row `i` is `data[offsets[i] : offsets[i + 1]]`.
    data
        uint8 [capacity]. Bytes after the last offset are padding.
    mask
        uint8 validity bits, least significant first, or None if no row is null.
    max_bytes
        No valid row may be longer. One that is makes an operation fail (on CUDA, asynchronously).
    mask_offset
        The bit of `mask` that belongs to row 0. It is not 0 in a slice that starts in mid-byte.

    Examples
    --------
    >>> import strcol
    >>> column = strcol.StringColumn.from_list(["pear", None, "fig", "plum"])
    >>> chosen, count = column.select(column.startswith("p"))
    >>> chosen.sort(descending=True).tolist(), int(count)
    (['plum', 'pear', None, None], 2)
    """

    offsets: Tensor
    data: Tensor
    mask: Tensor | None = None
    _: KW_ONLY
    max_bytes: int
    mask_offset: int = 0
    _binary: bool = False

    def __post_init__(self) -> None:
        arguments.check_buffer("offsets", self.offsets, arguments.OFFSET_DTYPES, self.offsets)
        arguments.check_buffer("data", self.data, [torch.uint8], self.offsets)
        arguments.check_integer("max_bytes", self.max_bytes)
        arguments.check_integer("mask_offset", self.mask_offset)
        if self.offsets.shape[0] == 0:
            raise ValueError("offsets needs rows + 1 entries; a column with no rows has [0]")
        if self.mask is not None:
            arguments.check_buffer("mask", self.mask, [torch.uint8], self.offsets)
            if 8 * self.mask.shape[0] < self.mask_offset + self._rows:
                raise ValueError(f"mask has too few bytes for {self._rows} rows at one bit a row")

    @classmethod
    def from_list(
        cls, values: Iterable[Constant | None], device: Device | None = None
    ) -> StringColumn:
        """Copy str, bytes and None into a new column. If any value is bytes, all become bytes."""
        rows = arguments.items(values, "put one value in a list")
        return cls.from_arrow(exchange.list_to_arrow(rows), device)

    @classmethod
    def from_arrow(
        cls, array: pa.Array | pa.ChunkedArray, device: Device | None = None
    ) -> StringColumn:
        """Share the buffers of an Arrow string or binary array, and measure `max_bytes`.

        Several chunks, views, a dictionary, or another device need a copy.
        """
        array = exchange.plain_strings(array)
        strings = exchange.from_arrow(array, torch.device("cpu" if device is None else device))
        return cls._of(strings, binary=not buffers.is_text(array.type))

    @classmethod
    def from_cudf(cls, series: Any) -> StringColumn:
        """Share the buffers of a cuDF string Series, and measure `max_bytes` (one read-back)."""
        return cls._of(exchange.from_cudf(series), binary=False)

    def tolist(self) -> list[Value]:
        """The rows as Python values: str or bytes, as in `to_arrow`, and None for null."""
        return self.to_arrow().to_pylist()

    def to_arrow(self) -> pa.Array:
        """An Arrow array that shares CPU buffers. It is binary if the bytes are not UTF-8."""
        return exchange.to_arrow(self._strings, binary=self._binary)

    def to_cudf(self) -> Any:
        """A cuDF Series that shares this CUDA column's buffers wherever cuDF's rules allow."""
        return exchange.to_cudf(self._strings)

    @property
    def device(self) -> torch.device:
        """Where the buffers are."""
        return self.data.device

    def to(self, device: Device, non_blocking: bool = False) -> StringColumn:
        """This column on `device`. Buffers that are already there are shared."""
        moved = self._strings.map(lambda it: it.to(device=device, non_blocking=non_blocking))
        return self._like(moved)

    def cpu(self) -> StringColumn:
        """This column in host memory."""
        return self.to("cpu")

    def cuda(self, device: Device | None = None, non_blocking: bool = False) -> StringColumn:
        """This column on a CUDA device: the current one, unless another is named."""
        return self._like(self._strings.map(lambda it: it.cuda(device, non_blocking)))

    def pin_memory(self) -> StringColumn:
        """This column in pinned host memory, from which a copy to a GPU need not block."""
        return self._like(self._strings.map(Tensor.pin_memory))

    def compact(self) -> StringColumn:
        """A copy with no padding, and no bytes under nulls. It reads the total size back."""
        return self._gather(torch.arange(self._rows, device=self.device), None)

    def is_valid(self) -> Tensor:
        """bool [rows]: False for null."""
        return tensors.valid_flags(self._strings)

    def take(self, indices: Indices) -> StringColumn:
        """Copy rows, into `indices.numel() * max_bytes` bytes so that no size is read back.

        Indices may repeat, count from the end, and have any shape or stride.
        """
        indices = arguments.flat_indices(indices, self.data)
        return self._gather(indices, indices.shape[0] * self.max_bytes)

    def argsort(self, descending: bool = False, nulls_last: bool = True) -> Tensor:
        """int64 [rows]: the stable order of the unsigned bytes."""
        return sort_operator.argsort(self._strings, arguments.order(descending, nulls_last))

    def sort(self, descending: bool = False, nulls_last: bool = True) -> StringColumn:
        """The rows in the order of `argsort`, with this column's capacity."""
        return self._like(
            sort_operator.sort(self._strings, arguments.order(descending, nulls_last))
        )

    def partition(self, first: Mask, second: Mask) -> tuple[StringColumn, Tensor]:
        """Three stable runs (first, second but not first, the rest), and the first two's sizes."""
        first = arguments.row_mask("first", first, self._rows, self.data)
        second = arguments.row_mask("second", second, self._rows, self.data)
        positions, sizes = dispatch.primitives(self.data).partition(first, second)
        return self._gather(positions, self.data.shape[0]), sizes

    def select(self, mask: Mask) -> tuple[StringColumn, Tensor]:
        """The rows where `mask` is true, then nulls in place of the rest; and their count."""
        mask = arguments.row_mask("mask", mask, self._rows, self.data)
        chosen, count = selection.select(self._strings, mask)
        return self._like(chosen), count

    def searchsorted(self, values: Values, side: Literal["left", "right"] = "left") -> Tensor:
        """int64 [len(values)]: where each value would go in this column, which `sort()` ordered.

        That is before its equals for "left", and after them for "right". Nulls are last.
        """
        check_choice("side", side, ("left", "right"))
        check_ordered(values)
        if not isinstance(values, StringColumn):
            values = StringColumn.from_list(values, self.device)
        return ranking.searchsorted(self._strings, self._beside("values", values), side)

    def factorize(self) -> tuple[Tensor, StringColumn, Tensor]:
        """int64 codes, with -1 for null; the distinct values in order, then nulls; their count."""
        codes, uniques, count = ranking.factorize(self._strings)
        return codes, self._like(uniques), count

    def eq(self, value: Comparable) -> Tensor:
        """bool [rows]: which rows equal `value`, or their own row of it.

        In every comparison, a null on either side gives False.
        """
        return comparisons.compare(self._strings, self._operand(value), "equal")

    def lt(self, value: Comparable) -> Tensor:
        """bool [rows]: which rows precede `value`, in unsigned byte order."""
        return comparisons.compare(self._strings, self._operand(value), "less")

    def le(self, value: Comparable) -> Tensor:
        """bool [rows]: which rows precede or equal `value`, in unsigned byte order."""
        return comparisons.compare(self._strings, self._operand(value), "less_equal")

    def gt(self, value: Comparable) -> Tensor:
        """bool [rows]: which rows follow `value`, in unsigned byte order."""
        return comparisons.compare(self._strings, self._operand(value), "greater")

    def ge(self, value: Comparable) -> Tensor:
        """bool [rows]: which rows follow or equal `value`, in unsigned byte order."""
        return comparisons.compare(self._strings, self._operand(value), "greater_equal")

    def startswith(self, prefix: Comparable) -> Tensor:
        """bool [rows]: which rows begin with `prefix`."""
        return comparisons.startswith(self._strings, self._operand(prefix))

    def isin(self, values: Values) -> Tensor:
        """bool [rows]: which rows equal one of `values`."""
        if isinstance(values, StringColumn):
            return ranking.index_in(self._strings, self._beside("values", values)) >= 0
        present = [it for it in arguments.items(values, "eq() compares with one") if it is not None]
        return comparisons.isin(self._strings, [arguments.constant(value) for value in present])

    def __eq__(self, value: Any) -> Tensor:  # type: ignore[override]
        return self.eq(value) if _has_rows_to_match(value) else NotImplemented

    def __ne__(self, value: Any) -> Tensor:  # type: ignore[override]
        if not _has_rows_to_match(value):
            return NotImplemented
        return comparisons.compare(self._strings, self._operand(value), "not_equal")

    __lt__, __le__, __gt__, __ge__ = lt, le, gt, ge
    __hash__ = object.__hash__
    __array_priority__ = 1  # Or NumPy would compare the rows as objects, and a null as unequal.
    __pandas_priority__ = 5000  # Above DataFrame's. A categorical would take it for one value.

    def __len__(self) -> int:
        return self._rows

    def __iter__(self) -> Iterator[Value]:
        return iter(self.tolist())

    def __contains__(self, value: Any) -> bool:
        is_string = isinstance(value, (str, bytes))
        return bool(self.eq(value).any()) if is_string else value in self.tolist()

    @overload
    def __getitem__(self, rows: int) -> Value: ...
    @overload
    def __getitem__(self, rows: slice | Indices) -> StringColumn: ...
    def __getitem__(self, rows: Any) -> Value | StringColumn:
        """One row's value; or a column, by a slice, indices or a mask. A step of 1 gives a view."""
        if isinstance(rows, slice):
            start, stop, step = arguments.slice_bounds(rows, self._rows)
            if step == 1:
                return self._like(selection.view(self._strings, start, stop))
            return self._like(selection.stepped(self._strings, start, stop, step))
        if isinstance(rows, tuple):
            if len(rows) != 1:
                raise IndexError("a column has one dimension; give several rows as a list")
            return self[rows[0]]  # as from `torch.where`
        rows = arguments.as_tensor(rows, self.data)
        if not isinstance(rows, Tensor) or rows.dim() == 0:
            row = arguments.row_number(rows, self._rows)
            return self[row : row + 1].tolist()[0]
        if rows.is_cpu:  # A tensor on any device accepts these.
            rows = rows.to(self.device)
        return self._like(selection.index(self._strings, rows))

    def __getitems__(self, rows: Sequence[int]) -> loading.Batch:
        """How a `DataLoader` fetches a whole batch."""
        return loading.Batch(self[arguments.as_tensor(rows, self.data)])

    @classmethod
    def __torch_function__(
        cls, function: Any, types: Any, args: Sequence[Any] = (), kwargs: Any = None
    ) -> Any:
        if function in (torch.cat, torch.concat, torch.concatenate):
            return _concatenate(*args, **(kwargs or {}))
        if (name := getattr(function, "__name__", "")) in vars(cls) and name[0] != "_":
            raise TypeError(f"torch.{name} takes no StringColumn; call column.{name}() instead")
        return NotImplemented

    def __getstate__(self) -> dict[str, Any]:
        if not dispatch.is_eager(self.data):
            return vars(self)
        # Copies, since torch saves all that a view lies in.
        return vars(self) | vars(self._like(exchange.own_part(self._strings).map(Tensor.clone)))

    def __repr__(self) -> str:
        return display.describe(self._strings, binary=self._binary)

    @property
    def _rows(self) -> int:
        return self.offsets.shape[0] - 1

    @property
    def _strings(self) -> Strings[Tensor]:
        mask = None if self.mask is None else self.mask.contiguous()
        offsets, data = self.offsets.contiguous(), self.data.contiguous()
        return Strings(offsets, data, mask, self.mask_offset, self.max_bytes)

    @classmethod
    def _of(cls, strings: Strings[Tensor], *, binary: bool) -> StringColumn:
        offsets, data, mask, mask_offset, max_bytes = strings
        return cls(
            offsets, data, mask, max_bytes=max_bytes, mask_offset=mask_offset, _binary=binary
        )

    def _like(self, strings: Strings[Tensor]) -> StringColumn:
        if torch.compiler.is_compiling():
            return StringColumn._of(strings, binary=self._binary)
        # Checking our own result would cost as much as a launch.
        context = strings.max_bytes, strings.mask_offset, self._binary
        return registration.unflatten(StringColumn, strings[:3], context)

    def _gather(self, indices: Tensor, capacity: int | None) -> StringColumn:
        return self._like(selection.gather(self._strings, indices, capacity))

    def _beside(self, name: str, other: StringColumn) -> Strings[Tensor]:
        arguments.check_device(name, other.data, self.data)
        return other._strings

    def _operand(self, value: Comparable) -> comparisons.Operand:
        if not isinstance(value, StringColumn):
            return arguments.constant(value)
        arguments.check_length("the other column", value._rows, self._rows)
        return self._beside("the other column", value)


Comparable: TypeAlias = Constant | StringColumn
Values: TypeAlias = StringColumn | Iterable[Constant | None]


def _has_rows_to_match(value: Any) -> bool:
    """`==` on an array or on strings is meant row by row, so it gets an error, not False."""
    if isinstance(value, (list, tuple)):
        return any(isinstance(it, Constant) for it in value)
    return isinstance(value, Comparable) or arguments.is_foreign_array(value)


def _concatenate(tensors: Sequence[Any], dim: int = 0, *, axis: int = 0) -> StringColumn:
    """`torch.cat` for columns, under its names for the arguments."""
    if not all(isinstance(column, StringColumn) for column in tensors):
        raise TypeError("torch.cat cannot join columns with tensors; a Vocabulary gives their ids")
    if (dim or axis) not in (0, -1):
        raise IndexError(f"a column has one dimension, so dim must be 0, not {dim or axis}")
    parts = [tensors[0]._beside("another column", column) for column in tensors]
    binary = any(column._binary for column in tensors)
    return StringColumn._of(selection.concatenate(parts), binary=binary)
