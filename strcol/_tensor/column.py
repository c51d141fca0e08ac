"""`StringColumn`: an immutable string column made of torch tensors."""

from __future__ import annotations

import json
import operator
from collections.abc import Iterable, Sequence
from dataclasses import KW_ONLY, dataclass
from typing import Any

import pyarrow as pa
import torch
from numpy.typing import NDArray
from torch import Tensor

from strcol._core.options import check_flag
from strcol._core.order import Order
from strcol._core.strings import Strings
from strcol._interop.arrow import buffers
from strcol._interop.torch import tensors
from strcol._interop.torch.private import pytree
from strcol._kernels import checks, dispatch, predicates, static
from strcol._tensor import arguments, exchange, sort_operator
from strcol._tensor.arguments import Constant


@dataclass(frozen=True, eq=False, repr=False)
class StringColumn:
    """UTF-8 or binary strings in Arrow's and cuDF's layout, as tensors.

    Up to `max_bytes=56`, the selections, sorts and comparisons read nothing back from the device,
    and compile with `fullgraph=True` to one graph of ATen operators. Above that, the sorts read
    counts back, and compile behind one registered operator. No method writes to its input.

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
    >>> import pyarrow as pa, strcol
    >>> column = strcol.StringColumn.from_arrow(pa.array(["pear", None, "fig", "plum"]))
    >>> chosen, count = column.select(column.startswith("p"))
    >>> chosen.sort(descending=True).to_arrow().to_pylist(), int(count)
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
    def from_arrow(
        cls, array: pa.Array | pa.ChunkedArray, device: torch.device | str | int | None = None
    ) -> StringColumn:
        """Share the buffers of an Arrow string or binary array, and measure `max_bytes`.

        Several chunks, another layout such as views, or another device need a copy.
        """
        strings = exchange.from_arrow(array, torch.device("cpu" if device is None else device))
        return cls._of(strings, binary=not buffers.is_text(array.type))

    @classmethod
    def from_cudf(cls, series: Any) -> StringColumn:
        """Share the buffers of a cuDF string Series, and measure `max_bytes` (one read-back)."""
        return cls._of(exchange.from_cudf(series), binary=False)

    def to_arrow(self) -> pa.Array:
        """An Arrow array that shares CPU buffers. It is binary if the bytes are not UTF-8."""
        return exchange.to_arrow(self._strings, binary=self._binary)

    def to_cudf(self) -> Any:
        """A cuDF Series that shares this CUDA column's buffers wherever cuDF's rules allow."""
        return exchange.to_cudf(self._strings)

    def to(self, device: torch.device | str | int) -> StringColumn:
        """This column on `device`. Buffers that are already there are shared."""
        strings = Strings(self.offsets, self.data, self.mask, self.mask_offset, self.max_bytes)
        return self._like(strings.map(lambda tensor: tensor.to(device)))

    def compact(self) -> StringColumn:
        """A copy with no padding, and no bytes under nulls. It reads the total size back."""
        total = int(tensors.sizes(self._strings).sum())
        rows = torch.arange(self._rows, device=self.data.device)
        return self._like(static.gather(self._strings, rows, total))

    def is_valid(self) -> Tensor:
        """bool [rows]: False for null."""
        valid = tensors.is_valid(self._strings)
        return self.data.new_ones(self._rows, dtype=torch.bool) if valid is None else valid

    def take(self, indices: Tensor | Sequence[int] | NDArray[Any]) -> StringColumn:
        """Copy rows, into `indices.numel() * max_bytes` bytes so that no size is read back.

        Indices may repeat, count from the end, and have any shape or stride.
        """
        indices = arguments.flat_indices(indices, self.data)
        if self._rows == 0 and indices.shape[0] != 0:
            raise IndexError(checks.BAD_INDEX)
        return self._like(static.gather(self._strings, indices, indices.shape[0] * self.max_bytes))

    def argsort(self, descending: bool = False, nulls_last: bool = True) -> Tensor:
        """int64 [rows]: the stable order of the unsigned bytes."""
        order = Order(check_flag("descending", descending), check_flag("nulls_last", nulls_last))
        return sort_operator.argsort(self._strings, order)

    def sort(self, descending: bool = False, nulls_last: bool = True) -> StringColumn:
        """The rows in the order of `argsort`, with this column's capacity."""
        return self._permute(self.argsort(descending, nulls_last))

    def partition(self, first: Tensor, second: Tensor) -> tuple[StringColumn, Tensor]:
        """Three stable runs (first, second but not first, the rest), and the first two's sizes."""
        first = arguments.row_mask("first", first, self._rows, self.data)
        second = arguments.row_mask("second", second, self._rows, self.data)
        positions, sizes = dispatch.primitives(self.data).partition(first, second)
        return self._permute(positions), sizes

    def select(self, mask: Tensor) -> tuple[StringColumn, Tensor]:
        """The rows where `mask` is true, then nulls in place of the rest; and their count."""
        mask = arguments.row_mask("mask", mask, self._rows, self.data)
        positions, sizes = dispatch.primitives(self.data).partition(mask, mask)
        return self._permute(positions, sizes[0]), sizes[0]

    def eq(self, value: Constant) -> Tensor:
        """bool [rows]: which rows equal `value`. In every comparison, a null gives False."""
        return self._unless_null(self._compare(value)[1])

    def lt(self, value: Constant) -> Tensor:
        """bool [rows]: which rows precede `value`, in unsigned byte order."""
        return self._unless_null(self._compare(value)[0])

    def le(self, value: Constant) -> Tensor:
        """bool [rows]: which rows precede or equal `value`, in unsigned byte order."""
        less, equal = self._compare(value)
        return self._unless_null(less | equal)

    def gt(self, value: Constant) -> Tensor:
        """bool [rows]: which rows follow `value`, in unsigned byte order."""
        less, equal = self._compare(value)
        return self._unless_null(~(less | equal))

    def ge(self, value: Constant) -> Tensor:
        """bool [rows]: which rows follow or equal `value`, in unsigned byte order."""
        return self._unless_null(~self._compare(value)[0])

    def startswith(self, prefix: Constant) -> Tensor:
        """bool [rows]: which rows begin with `prefix`."""
        return self._unless_null(predicates.startswith(self._strings, arguments.constant(prefix)))

    def isin(self, values: Iterable[Constant | None]) -> Tensor:
        """bool [rows]: which rows equal one of `values`."""
        if isinstance(values, (str, bytes)):
            raise TypeError("values must be a collection of strings; eq() compares with one")
        constants = [arguments.constant(value) for value in values if value is not None]
        return self._unless_null(predicates.isin(self._strings, constants))

    def __eq__(self, value: object) -> Tensor:  # type: ignore[override]
        return self.eq(value) if isinstance(value, Constant) else NotImplemented

    def __ne__(self, value: object) -> Tensor:  # type: ignore[override]
        if not isinstance(value, Constant):
            return NotImplemented
        return self._unless_null(~self._compare(value)[1])

    __lt__, __le__, __gt__, __ge__ = lt, le, gt, ge
    __hash__ = object.__hash__

    def __len__(self) -> int:
        return self._rows

    def __getitem__(self, rows: slice) -> StringColumn:
        """A view for a step of 1, and otherwise a `take`."""
        if not isinstance(rows, slice):
            raise TypeError(
                f"a column is indexed by a slice, not {type(rows).__name__}; see take()"
            )
        start, stop, step = arguments.slice_bounds(rows, self._rows)
        if step == 1:
            return self._like(self._strings.slice(start, stop))
        return self.take(torch.arange(start, stop, step, device=self.data.device))

    def __repr__(self) -> str:
        return (
            f"StringColumn(rows={self._rows}, max_bytes={self.max_bytes}, "
            f"capacity={self.data.shape[0]}, device='{self.data.device}')"
        )

    @property
    def _rows(self) -> int:
        return self.offsets.shape[0] - 1

    @property
    def _strings(self) -> Strings[Tensor]:
        strings = Strings(self.offsets, self.data, self.mask, self.mask_offset, self.max_bytes)
        return strings.map(Tensor.contiguous)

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
        offsets, data, mask, mask_offset, max_bytes = strings
        return _unflatten((offsets, data, mask), (max_bytes, mask_offset, self._binary))

    def _permute(self, positions: Tensor, count: Tensor | None = None) -> StringColumn:
        return self._like(static.gather(self._strings, positions, self.data.shape[0], count))

    def _compare(self, value: Constant) -> tuple[Tensor, Tensor]:
        return predicates.compare(self._strings, arguments.constant(value))

    def _unless_null(self, flags: Tensor) -> Tensor:
        return flags if self.mask is None else flags & self.is_valid()


def _flatten(column: StringColumn) -> tuple[list[Any], list[Any]]:
    """The context is what an exported program is fixed to.

    torch passes None as a constant that it never checks, so without the last entry a program
    would ignore a batch's nulls.
    """
    context = [column.max_bytes, column.mask_offset, column._binary, column.mask is not None]
    return [column.offsets, column.data, column.mask], context


class _SavedContext(list[Any]):
    """Programs that were saved in format 1 lack the last entry, and match on the others."""

    def __eq__(self, other: object) -> bool:
        return isinstance(other, list) and all(map(operator.eq, self, other))

    def __ne__(self, other: object) -> bool:
        return not self == other


def _flatten_with_keys(column: StringColumn) -> tuple[list[tuple[Any, Any]], list[Any]]:
    tensors, context = _flatten(column)
    keys = map(pytree.GetAttrKey, ("offsets", "data", "mask"))
    return list(zip(keys, tensors, strict=True)), context


def _unflatten(leaves: Iterable[Any], context: Sequence[Any]) -> StringColumn:
    """Skip the constructor's checks: torch also builds trees of shapes and of placeholders."""
    column = object.__new__(StringColumn)
    names = ("offsets", "data", "mask", "max_bytes", "mask_offset", "_binary")
    vars(column).update(zip(names, [*leaves, *context[:3]], strict=True))
    return column


# Saved programs and pickles name the class by its public path, which will not move.
StringColumn.__module__ = "strcol"
pytree.register_pytree_node(
    StringColumn,
    _flatten,
    _unflatten,
    serialized_type_name="strcol.StringColumn",
    to_dumpable_context=json.dumps,
    from_dumpable_context=lambda saved: _SavedContext(json.loads(saved)),
    flatten_with_keys_fn=_flatten_with_keys,
)
torch.serialization.add_safe_globals([StringColumn])
