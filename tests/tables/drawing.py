"""Random tables, and random options to order them by."""

import importlib.util

import pyarrow as pa
import pytest
from hypothesis import strategies as st

from strcol._core.options import COLLATIONS
from tests.tables.layouts import STRING_LAYOUTS

HAS_ICU = importlib.util.find_spec("icu") is not None
needs_icu = pytest.mark.skipif(not HAS_ICU, reason="needs PyICU")

TEXT = st.lists(st.sampled_from([*"aAb\0/:0019éÉßİ", "ss", "123456789", "p" * 30]), max_size=5).map(
    "".join
)
BYTES = st.lists(st.sampled_from([0, 48, 57, 65, 97, 0x89, 0xC3, 255]), max_size=9).map(bytes)
KINDS = [
    *((TEXT, make) for make in STRING_LAYOUTS.values()),
    (BYTES, lambda values: pa.array(values, pa.binary())),
    (st.integers(-(2**63), 2**63 - 1), lambda values: pa.array(values, pa.int64())),
    (st.floats(), lambda values: pa.array(values, pa.float64())),
    (st.booleans(), lambda values: pa.array(values, pa.bool_())),
    (st.datetimes(), lambda values: pa.array(values, pa.timestamp("us"))),
]


@st.composite
def tables(draw):
    """A table of keys that often tie, with a last column of row numbers; and the keys' values."""
    rows = draw(st.integers(0, 40))
    columns, keys = {}, []
    for number in range(draw(st.integers(1, 3))):
        values, make = draw(st.sampled_from(KINDS))
        pool = draw(st.lists(values | st.none(), min_size=1, max_size=8))
        key = draw(st.lists(st.sampled_from(pool), min_size=rows, max_size=rows))
        cut = draw(st.integers(0, rows))
        columns[f"key{number}"] = pa.chunked_array([make([None, *key[:cut]])[1:], make(key[cut:])])
        keys.append(key)
    return pa.table({**columns, "row": pa.array(range(rows), pa.int64())}), keys


def rows_of(table):
    return table["row"].to_pylist()


def draw_order(data, keys):
    """Each option of `sort`, for each key."""
    # A locale cannot order bytes that are not UTF-8.
    is_text = not any(isinstance(value, bytes) for key in keys for value in key)
    locales = ["locale:sv", "locale:de-u-ks-level1"] if HAS_ICU and is_text else []
    choices = {
        "descending": [False, True],
        "nulls_last": [True, False],
        "collation": [*COLLATIONS, *locales],
    }
    return {
        name: [data.draw(st.sampled_from(values)) for _ in keys] for name, values in choices.items()
    }
