"""cuDF's own kernels through pylibcudf, and `cuda.compute.select`, where they are installed."""

from __future__ import annotations

import functools
import importlib
import importlib.util
from typing import Any

import torch
from torch import Tensor

from bench.cuda import prior
from bench.cuda.data import Packed
from bench.harness import Unavailable


def has_cudf(device: str) -> bool:
    return device == "cuda" and importlib.util.find_spec("pylibcudf") is not None


@functools.cache
def _pylibcudf() -> Any:
    import pylibcudf
    import rmm

    # RMM's default calls cudaMalloc for every buffer, which would be most of a small sort's time.
    rmm.mr.set_current_device_resource(rmm.mr.CudaAsyncMemoryResource())
    return pylibcudf


def cudf(device: str) -> Any:
    if not has_cudf(device):
        raise Unavailable("it needs cuDF and a GPU")
    _pylibcudf()
    return importlib.import_module("cudf")


def wrap_vector(vector: Tensor) -> Any:
    plc = _pylibcudf()
    kinds = plc.TypeId
    kind = {torch.bool: kinds.BOOL8, torch.int32: kinds.INT32, torch.int64: kinds.INT64}
    memory = plc.gpumemoryview(vector)
    return plc.Column(plc.DataType(kind[vector.dtype]), len(vector), memory, None, 0, 0, [])


def wrap(column: Packed) -> Any:
    """A pylibcudf table of one column that shares the tensors' memory."""
    plc = _pylibcudf()
    kind, memory = plc.DataType(plc.TypeId.STRING), plc.gpumemoryview(column.data)
    offsets = wrap_vector(column.offsets)
    return plc.Table([plc.Column(kind, column.rows, memory, None, 0, 0, [offsets])])


def unwrap(table: Any) -> Packed:
    strings = table.columns()[0]
    offsets = strings.child(0)
    wide = offsets.type().id() == _pylibcudf().TypeId.INT64
    raw = torch.as_tensor(offsets.data(), device="cuda")
    ends = raw.view(torch.int64 if wide else torch.int32)[: strings.size() + 1]
    return Packed(ends, torch.as_tensor(strings.data(), device="cuda"))


def take(table: Any, positions: Any) -> Any:
    copying = _pylibcudf().copying
    return copying.gather(table, positions, copying.OutOfBoundsPolicy.DONT_CHECK)


def sort(table: Any) -> Any:
    plc = _pylibcudf()
    directions, nulls = [plc.types.Order.ASCENDING], [plc.types.NullOrder.AFTER]
    return take(table, plc.sorting.stable_sorted_order(table, directions, nulls))


def select(table: Any, mask: Any) -> Any:
    return _pylibcudf().stream_compaction.apply_retention_mask(table, mask)


@torch.library.custom_op("strcol_bench::cudf_sort", mutates_args=())
def _sort_operator(offsets: Tensor, data: Tensor) -> tuple[Tensor, Tensor]:
    result = unwrap(sort(wrap(Packed(offsets, data))))
    return result.offsets, result.data


@_sort_operator.register_fake
def _sort_shapes(offsets: Tensor, data: Tensor) -> tuple[Tensor, Tensor]:
    return torch.empty_like(offsets), torch.empty_like(data)


def sort_behind_operator(column: Packed) -> Packed:
    return Packed(*_sort_operator(column.offsets, column.data))


@functools.cache
def _compute() -> Any:
    try:
        return importlib.import_module("cuda.compute")
    except ModuleNotFoundError:
        raise Unavailable("cuda.compute is not installed; it comes with cuda-cccl") from None


def _is_row(position):  # type: ignore[no-untyped-def]  # noqa: ANN001, ANN202
    # Unannotated, so that cuda.compute infers the types from the array.
    return position >= 0


def compute_select(column: Packed, mask: Tensor) -> Packed:
    """`cuda.compute` has no string type, so it selects row numbers for an exact compaction."""
    if not mask.is_cuda:
        raise Unavailable("cuda.compute needs a GPU")
    marked = torch.where(mask, torch.arange(len(mask), device=mask.device), -1)
    # Two counts are written, since a select is a three-way partition.
    kept, counts = torch.empty_like(marked), marked.new_empty(2)
    _compute().select(
        d_in=marked, d_out=kept, d_num_selected_out=counts, cond=_is_row, num_items=len(mask)
    )
    return prior.exact_compaction(column, kept[: int(counts[0])])
