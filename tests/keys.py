"""Tables whose keys are of every plain type, with values at the edges of each."""

import numpy as np
import pyarrow as pa
from hypothesis import strategies as st

from tests import strings

DTYPES = ["i1", "u1", "i2", "u2", "i4", "u4", "i8", "u8", "f4", "f8"]


def pool(kind):
    """Values at the type's edges, and neighbours that differ only in their last bit."""
    if kind == "text":
        return ["", "a", "a\0", "b", "é"]
    if kind[0] == "f":
        next_to_one = float(np.nextafter(np.ones((), kind), 2, dtype=kind))
        return [-np.inf, -2.5, -1.5, -(2.0**-140), 0.0, 2.0**-140, 1.0, next_to_one, np.inf]
    low, high = np.iinfo(kind).min, np.iinfo(kind).max
    return [low, low + 1, 0, 1, 100, high // 2 + 1, high - 1, high]


@st.composite
def tables(draw):
    rows, columns = draw(st.integers(1, 60)), []
    for kind in draw(st.lists(st.sampled_from([*DTYPES, "text", "text"]), min_size=1, max_size=5)):
        chosen = draw(st.lists(st.sampled_from([None, *pool(kind)]), min_size=1, max_size=5))
        values = draw(st.lists(st.sampled_from(chosen), min_size=rows, max_size=rows))
        columns.append(pa.array(values, "string" if kind == "text" else pa.from_numpy_dtype(kind)))
    return columns, [draw(strings.orders) for _ in columns]
