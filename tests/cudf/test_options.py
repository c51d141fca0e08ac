"""cuDF's global options change no answer."""

import pytest

pytest.importorskip("cudf")

import cudf
import numpy as np
import pyarrow as pa

import strcol
from tests import oracle

pytestmark = pytest.mark.gpu

VALUES = ["pear", None, "", "fig", "pear"]


@pytest.mark.parametrize("engine", ["native", "cudf", "arrow"])
@pytest.mark.parametrize(
    ("labels", "dtype"),
    [
        (range(5), np.int32),
        (range(2**31 - 1, -(2**31), -(2**30 - 1)), np.int32),
        (range(2**31 - 2, 2**31 + 3), np.int64),  # cuDF itself would wrap these around.
        (range(0), np.int32),
    ],
)
def test_range_labels_follow_the_default_integer_bitwidth(labels, dtype, engine):
    values = VALUES[: len(labels)]
    frame = cudf.DataFrame.from_arrow(pa.table({"key": pa.array(values, pa.string())}))
    frame.index = cudf.RangeIndex(labels, name="id")
    with cudf.option_context("default_integer_bitwidth", 32):
        result = strcol.sort(frame, engine=engine)
        positions = strcol.argsort(frame, engine=engine)
    order = oracle.argsort(values)
    assert result["key"].to_arrow().to_pylist() == oracle.pick(values, order)
    assert result.index.to_arrow().to_pylist() == oracle.pick(labels, order)
    assert (result.index.dtype, result.index.name) == (dtype, "id")
    assert (positions.to_arrow().to_pylist(), positions.dtype) == (order, np.int64)
