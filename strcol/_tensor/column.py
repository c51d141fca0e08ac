"""`StringColumn`: an immutable string column made of torch tensors."""

from __future__ import annotations

import operator
from collections.abc import Iterable, Sequence
from dataclasses import KW_ONLY, dataclass
from typing import Any

import torch
from torch import Tensor
from torch.utils import _pytree as pytree

from strcol._keys import Order, check_flag
from strcol._native.strings import Strings
from strcol._tensor import arguments, checks, dispatch, host, masks, predicates, sorting, static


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
    def from_arrow(cls, array: Any, device: Any = None) -> StringColumn:
        """Share the buffers of an Arrow string or binary array, and measure `max_bytes`.

        Several chunks, another layout such as views, or another device need a copy.
        """
        from strcol._tensor import arrow

        strings, binary = arrow.import_strings(array)
        on_cpu = checks.measured(host.to_device(strings, torch.device("cpu")))
        moved = host.to_device(on_cpu, torch.device("cpu" if device is None else device))
        return cls(*moved[:3], max_bytes=moved.max_bytes, mask_offset=moved[3], _binary=binary)

    @classmethod
    def from_cudf(cls, series: Any) -> StringColumn:
        """Share the buffers of a cuDF string Series, and measure `max_bytes` (one read-back)."""
        if type(series).__module__.partition(".")[0] != "cudf":
            raise TypeError(f"series must be a cudf.Series, not {type(series).__name__}")
        from strcol._cudf.column import series_strings

        strings = series_strings(series)
        return cls(*strings[:3], max_bytes=strings.max_bytes, mask_offset=strings.mask_offset)

    def to_arrow(self) -> Any:
        """An Arrow array that shares CPU buffers. It is binary if the bytes are not UTF-8."""
        from strcol._tensor import arrow

        checks.require_layout(self._strings)
        return arrow.export_strings(host.to_numpy(self._strings), binary=self._binary)

    def to_cudf(self) -> Any:
        """A cuDF Series that shares this CUDA column's buffers wherever cuDF's rules allow."""
        try:
            from strcol._cudf.column import strings_series
        except ModuleNotFoundError as error:
            raise RuntimeError(
                "to_cudf() needs cuDF; install strcol's cu12 or cu13 extra"
            ) from error
        checks.require_layout(self._strings)
        return strings_series(self._strings)

    def to(self, device: Any) -> StringColumn:
        mask = None if self.mask is None else self.mask.to(device)
        moved = self.offsets.to(device), self.data.to(device), mask
        return self._like(Strings(*moved, self.mask_offset, self.max_bytes))

    def compact(self) -> StringColumn:
        """A copy with no padding, and no bytes under nulls. It reads the total size back."""
        total = int(checks.sizes(self._strings).sum())
        rows = torch.arange(self._rows, device=self.data.device)
        return self._like(static.gather(self._strings, rows, total))

    def is_valid(self) -> Tensor:
        """bool [rows]: False for null."""
        if self.mask is None:
            return torch.ones(self._rows, dtype=torch.bool, device=self.data.device)
        return masks.unpack(self.mask, self.mask_offset, self._rows)

    def take(self, indices: Any) -> StringColumn:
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
        return sorting.argsort(self._strings, order)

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

    def eq(self, value: str | bytes) -> Tensor:
        """bool [rows]. In this and every other comparison, a null gives False."""
        return self._unless_null(self._compare(value)[1])

    def lt(self, value: str | bytes) -> Tensor:
        return self._unless_null(self._compare(value)[0])

    def le(self, value: str | bytes) -> Tensor:
        return self._unless_null(torch.logical_or(*self._compare(value)))

    def gt(self, value: str | bytes) -> Tensor:
        return self._unless_null(~torch.logical_or(*self._compare(value)))

    def ge(self, value: str | bytes) -> Tensor:
        return self._unless_null(~self._compare(value)[0])

    def startswith(self, prefix: str | bytes) -> Tensor:
        return self._unless_null(predicates.startswith(self._strings, arguments.constant(prefix)))

    def isin(self, values: Iterable[str | bytes]) -> Tensor:
        if isinstance(values, (str, bytes)):
            raise TypeError("values must be a collection of strings; eq() compares with one")
        constants = [arguments.constant(value) for value in values if value is not None]
        return self._unless_null(predicates.isin(self._strings, constants))

    def __eq__(self, value: object) -> Tensor:  # type: ignore[override]
        return self.eq(value) if isinstance(value, (str, bytes)) else NotImplemented

    def __ne__(self, value: object) -> Tensor:  # type: ignore[override]
        if not isinstance(value, (str, bytes)):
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
        mask = None if self.mask is None else self.mask.contiguous()
        buffers = self.offsets.contiguous(), self.data.contiguous(), mask
        return Strings(*buffers, self.mask_offset, self.max_bytes)

    def _like(self, strings: Strings[Tensor]) -> StringColumn:
        offsets, data, mask, mask_offset, max_bytes = strings
        if not torch.compiler.is_compiling():  # Checking our own result costs as much as a launch.
            return _unflatten((offsets, data, mask), (max_bytes, mask_offset, self._binary))
        return StringColumn(
            offsets, data, mask, max_bytes=max_bytes, mask_offset=mask_offset, _binary=self._binary
        )

    def _permute(self, positions: Tensor, count: Tensor | None = None) -> StringColumn:
        return self._like(static.gather(self._strings, positions, self.data.shape[0], count))

    def _compare(self, value: str | bytes) -> tuple[Tensor, Tensor]:
        return predicates.compare(self._strings, arguments.constant(value))

    def _unless_null(self, flags: Tensor) -> Tensor:
        return flags if self.mask is None else flags & self.is_valid()


class _Context(list[Any]):
    """What an exported program is fixed to: `max_bytes`, `mask_offset`, `_binary`, and a mask.

    torch passes None as a constant that it never checks, so without the fourth entry a program
    would ignore a batch's nulls. Programs saved in format 1 lack it, and match on the other three.
    """

    def __eq__(self, other: object) -> bool:
        return isinstance(other, list) and all(map(operator.eq, self, other))

    def __ne__(self, other: object) -> bool:
        return not self == other


def _flatten(column: StringColumn) -> tuple[list[Any], list[Any]]:
    context = [column.max_bytes, column.mask_offset, column._binary, column.mask is not None]
    return [column.offsets, column.data, column.mask], _Context(context)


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
    flatten_with_keys_fn=_flatten_with_keys,
)
torch.serialization.add_safe_globals([StringColumn])
