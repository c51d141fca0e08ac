"""Where a result leaves something out, a warning or an error says so."""

import itertools
import subprocess
import sys

import numpy as np
import pandas as pd
import pyarrow as pa
import pytest
from hypothesis import given
from hypothesis import strategies as st

import strcol
from strcol._interop.arrow import collation
from tests import oracle

FRAME = pd.DataFrame({"job": ["b", "a", "b"], "age": [1, 2, 3], "pay": [0.5, 0.5, 0.5]})


@pytest.mark.parametrize("convert", [pd.DataFrame.copy, pa.table])
def test_distinct_names_the_columns_that_it_ignores(convert):
    with pytest.warns(UserWarning, match="ignored columns: 'age', 'pay'") as caught:
        assert len(strcol.distinct(convert(FRAME))) == 2
    assert caught[0].filename == __file__
    # Warnings are errors here, so these two give none.
    assert len(strcol.distinct(convert(FRAME), "job")) == 2
    assert len(strcol.distinct(convert(FRAME[["job"]]))) == 2


@pytest.mark.parametrize("index", [pd.RangeIndex(10, 13), pd.RangeIndex(3, name="id")])
def test_labels_that_cannot_follow_their_rows(index):
    frame = FRAME.set_axis(index)
    with pytest.warns(UserWarning, match="preserve_index=True"):
        assert strcol.sort(pa.table(frame)).column_names == ["job", "age", "pay"]
    kept = strcol.sort(pa.Table.from_pandas(frame, preserve_index=True)).to_pandas()
    assert kept.index.tolist() == index[[1, 0, 2]].tolist()


@pytest.mark.parametrize(
    "ascending",
    [
        [0.5, float(2**60), 2**60 + 1],
        [np.float32(0.5), np.float64(2**60), np.int64(2**60 + 1)],
        [np.int8(-1), np.uint64(2**63), 2**70],
    ],
)
def test_object_numbers_sort_exactly_whichever_comes_first(ascending):
    for rows in itertools.permutations(range(4)):
        series = pd.Series([*ascending, None], dtype=object).take(list(rows))
        assert strcol.sort(series).index.tolist() == [0, 1, 2, 3]


@given(st.lists(st.none() | st.text("a0019", max_size=25)), st.integers(1, 9))
def test_natural_order_does_not_depend_on_its_windows(values, window):
    with pytest.MonkeyPatch.context() as patch:
        patch.setattr(collation, "_WINDOW_BYTES", window)
        found = strcol.argsort(pa.array(values, pa.string()), collation="natural")
    assert found.to_pylist() == oracle.argsort(values, collation="natural")


PEAK_GROWTH = """
import sys, pathlib, pyarrow as pa, strcol
def status(field):
    return 1024 * int(pathlib.Path("/proc/self/status").read_text().split(field)[1].split()[0])
column = pa.array([sys.argv[1] * (20_000_000 // len(sys.argv[1])), "", "~"])
strcol.sort(pa.array(["a1", "a"]), collation="natural")
pa.default_memory_pool().release_unused()
pathlib.Path("/proc/self/clear_refs").write_text("5")
before = status("VmRSS:")
assert strcol.sort(column, collation="natural")[1] == column[0]
print(status("VmHWM:") - before)
"""


@pytest.mark.skipif(sys.platform != "linux", reason="reads /proc")
@pytest.mark.parametrize("unit", ["text", "a1", "10"])
def test_natural_order_of_a_20_mb_value_needs_little_memory(unit):
    assert int(subprocess.check_output([sys.executable, "-c", PEAK_GROWTH, unit])) < 5 * 20_000_000
