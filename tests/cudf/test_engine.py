"""What can be checked of the cuDF engine without a device."""

import pytest

pytest.importorskip("cudf")

import numpy as np
import pyarrow as pa
import torch
from cuda.bindings import runtime
from cudf.core._internals.sorting import ordering

import strcol
from strcol._core.order import Order
from strcol._interop.cudf.compute import DeviceRows, libcudf_order, to_column


def test_directions_and_null_places_translate_as_in_cudf_itself():
    orders = [Order(descending, last) for descending in (False, True) for last in (False, True)]
    ascending = [not order.descending for order in orders]
    places = ["last" if order.nulls_last else "first" for order in orders]
    assert libcudf_order(orders) == ordering(ascending, places)


def test_naming_the_engine_without_a_gpu_is_an_error(monkeypatch):
    failure = runtime.cudaError_t.cudaErrorNoDevice, None
    monkeypatch.setattr(runtime, "cudaGetDeviceCount", lambda: failure)
    with pytest.raises(RuntimeError, match="cuDF finds no GPU"):
        strcol.sort(pa.array(["b", "a"]), engine="cudf")


def test_sharing_without_a_cuda_torch_is_an_error(monkeypatch):
    monkeypatch.setattr(torch.cuda, "is_available", lambda: False)
    with pytest.raises(RuntimeError, match="install a CUDA build of torch"):
        strcol.StringColumn.from_arrow(pa.array(["a"])).to_cudf()


@pytest.mark.gpu
@pytest.mark.parametrize("rows", [slice(2), slice(-1, None), slice(None, None, -2), slice(4, 2)])
def test_positions_are_sliced_as_a_list_is(rows):
    positions = DeviceRows(to_column(np.arange(10, 16)))
    assert positions[rows].to_arrow().to_pylist() == list(range(10, 16))[rows]
