"""pandas columns whose rows share a few Python objects, as those of `read_csv` do."""

import datetime
from decimal import Decimal

import numpy as np
import pandas as pd
import pytest

import strcol
from strcol._core import tuning
from strcol._interop.pandas import coded_objects
from tests import oracle

ROWS = 2 * tuning.DICTIONARY_MIN_ROWS
UTC = datetime.UTC
# Each has objects that differ and yet are equal.
WORDS = [None, "b10", "".join(["b", "10"]), "B9", "", "a\0", "a", "é", float("nan")]
OBJECTS = {
    "text": WORDS,
    "bytes": [b"\xff", bytes([0, 1]), b"\x00\x01", b"", None],
    "dates": [datetime.date(2024, 1, day) for day in (9, 1, 9, 30)] + [None],
    "times": [datetime.datetime(2024, 1, 1, hour, tzinfo=UTC) for hour in (5, 1, 5)],
    "numbers": [Decimal("1.0"), 1, Decimal("1.00"), 0.5, 2**70, None],
    "floats": [0.0, -0.0, float("nan"), -1.5, None],
    "booleans": [True, None, False],
    "nulls": [None, float("nan")],
}


def drawn(objects, dtype=object):
    places = np.random.default_rng(0).integers(len(objects), size=ROWS)
    values = oracle.pick(objects, places)
    series = pd.Series(values, dtype=dtype)
    assert coded_objects(series) is not None
    return values, series


@pytest.mark.parametrize("objects", OBJECTS.values(), ids=OBJECTS)
def test_each_verb_goes_by_value(objects, route):
    values, series = drawn(objects)
    for order in ({}, {"descending": True, "nulls_last": False}):
        expected = oracle.argsort(values, **order)
        assert strcol.sort(series, **order, **route).index.tolist() == expected
        assert strcol.top_k(series, 7, **order, **route).index.tolist() == expected[:7]
        assert strcol.is_sorted(series.take(expected), **order, **route)
    assert strcol.distinct(series, **route).index.tolist() == oracle.distinct([values])
    assert (strcol.rank(series, method="dense", **route) - 1).tolist() == oracle.places(values)
    assert (strcol.factorize(series, **route)[0] < 0).tolist() == series.isna().tolist()


@pytest.mark.parametrize("dtype", [object, "string[python]"])
def test_collations_apply(dtype):
    values, series = drawn(WORDS, dtype)
    expected = oracle.argsort(values, collation="natural_casefold")
    assert strcol.argsort(series, collation="natural_casefold").tolist() == expected
    _, cases = drawn(["a", "A"], dtype)
    assert len(strcol.distinct(cases, collation="casefold")) == 1


def test_a_column_that_is_strided_in_its_block():
    values, _ = drawn(WORDS)
    frame = pd.DataFrame(
        np.array([values, values[::-1]], object).T.copy(), dtype=object, copy=False
    )
    assert not frame[1].to_numpy().flags.contiguous
    assert strcol.argsort(frame, 1).tolist() == oracle.argsort(values[::-1])


def test_one_stray_object_is_still_refused():
    _, series = drawn(["a", "b"])
    series[ROWS - 3] = 1
    with pytest.raises(TypeError, match=r"\(int, str\) have no one order"):
        strcol.sort(series)


def test_explain_measures_the_strings():
    assert strcol.explain(drawn(WORDS)[1]).max_bytes == 3


def test_nulls_do_not_pass_for_shared_objects():
    values = [None if row % 3 else str(row) for row in range(100 * ROWS)]
    assert coded_objects(pd.Series(values, dtype=object)) is None
