"""The sizes that bound memory are those of the strings that a column stands for."""

import pyarrow as pa
import pyarrow.compute as pc
import pytest
from hypothesis import given
from hypothesis import strategies as st

from strcol._files import cells


def coded(values):
    return pc.dictionary_encode(values, null_encoding="encode")


LAYOUTS = {
    "plain": lambda values: values,
    "views": lambda values: values.cast(pa.binary_view()),
    "null codes": pc.dictionary_encode,
    "null category": coded,
    "runs": pc.run_end_encode,
    "extension": lambda it: pa.opaque(coded(it).type, "own", "maker").wrap_array(coded(it)),
}


@pytest.mark.parametrize("layout", LAYOUTS)
@given(st.lists(st.sampled_from([None, b"", b"a", b"long" * 5])), st.integers(0, 9))
def test_each_row_has_the_size_of_its_value(layout, values, cut):
    array = LAYOUTS[layout](pa.array(values, pa.binary()))
    sizes = cells.sizes(pa.chunked_array([array[:cut], array[cut:]]))
    assert sizes.tolist() == [len(value or b"") for value in values]
