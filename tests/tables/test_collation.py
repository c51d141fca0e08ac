"""A collation's keys, whether they are made for each row or once for each value."""

import sys

import numpy as np
import pyarrow as pa
import pytest
from hypothesis import given
from hypothesis import strategies as st

import strcol
from strcol._interop.arrow.collation import collate
from tests import oracle

# Folding changes the length of some, and the halves of "É" must not meet across rows.
PIECES = [b"\0", b"A", b"\xc3", b"\x89", b"\xff", *(it.encode() for it in "ÉßẞİKΣ𐐀")]
VALUES = st.lists(st.none() | st.lists(st.sampled_from(PIECES), max_size=4).map(b"".join))


def folded(values):
    return [value and oracle.sort_key(value, "casefold") for value in values]


@given(VALUES, st.integers(0, 3))
def test_each_row_is_folded_as_if_alone(values, start):
    column = pa.chunked_array([pa.array(values, pa.binary())[start:]])
    assert collate(column, "casefold").to_pylist() == folded(values[start:])


@given(
    st.lists(st.tuples(st.text("aAÉéßẞİЖж北ễ😀", max_size=4), st.booleans())),
    st.sampled_from([1, 100]),
)
def test_text_under_a_null_stays_null(rows, copies):
    rows = rows * copies
    texts, valid = pa.array([text for text, _ in rows], pa.string()), [it for _, it in rows]
    parts = [pa.array(valid, pa.bool_()).buffers()[1], *texts.buffers()[1:]]
    column = pa.chunked_array([pa.Array.from_buffers(pa.binary(), len(rows), parts)[1:]])
    assert collate(column, "casefold").to_pylist() == folded(column.to_pylist())


def test_every_character():
    values = [chr(n).encode(errors="surrogatepass") for n in range(sys.maxunicode + 1)]
    assert collate(pa.chunked_array([values]), "casefold").to_pylist() == folded(values)


@pytest.mark.parametrize("collation", ["casefold", "natural", "natural_casefold"])
def test_few_values_in_many_rows(collation, route):
    listed = [None, "", "Straße 10", "STRASSE 10", "strasse 9", "Ж", "ж", "É" * 500_000]
    values = [listed[n] for n in np.random.default_rng(0).integers(0, 7, 20_000)] + listed[-1:]
    column = pa.chunked_array([values[:777], values[777:]])
    order = strcol.argsort(column, collation=collation, **route)
    assert order.to_pylist() == oracle.argsort(values, collation=collation)
