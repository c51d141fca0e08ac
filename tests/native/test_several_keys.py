"""Keys of numbers, ties on several keys, and hashing, on tensors."""

import numpy as np
import pyarrow as pa
import pytest
from hypothesis import given
from hypothesis import strategies as st

from strcol._core import tuning
from strcol._core.order import Key, Order
from strcol._engines.native import NativeEngine
from strcol._verbs.top_k import by_pivot
from tests import oracle, strings
from tests.keys import DTYPES, pool, tables
from tests.native.tracing import Traced


def loaded(kernels, arrays, orders=None):
    engine = NativeEngine("cpu", kernels)
    orders = orders or [Order()] * len(arrays)
    return engine, engine.load(list(map(Key, (pa.chunked_array([a]) for a in arrays), orders)))


@given(tables(), st.sampled_from([1, 10**9]))
def test_any_mix_of_keys(kernels, table, sampled_from):
    arrays, orders = table
    values = [array.to_pylist() for array in arrays]
    descending, nulls_last = map(list, zip(*orders, strict=True))
    wanted = oracle.argsort_table(values, descending=descending, nulls_last=nulls_last)
    with pytest.MonkeyPatch.context() as patch:
        patch.setattr(tuning, "DICTIONARY_MIN_ROWS", sampled_from)
        patch.setattr(tuning, "FEW_VALUES_SHARE", 1)
        patch.setattr(tuning, "ROWS_PER_VALUE", 1)
        engine, keys = loaded(kernels, arrays, orders)
        assert engine.argsort(keys).tolist() == wanted
        assert engine.is_sorted(keys) == (wanted == sorted(wanted))
        assert by_pivot(engine, keys, 1).tolist() == wanted[:1]
        for keep in ("first", "last"):
            assert engine.unique_rows(keys, keep).tolist() == oracle.distinct(values, keep)


@pytest.mark.parametrize("kind", DTYPES)
@pytest.mark.parametrize("order", strings.ORDERS)
def test_numbers_sort_by_value(kernels, kind, order):
    values = [None, *pool(kind)[::-1], *pool(kind), None]
    engine, keys = loaded(kernels, [pa.array(values, pa.from_numpy_dtype(kind))], [order])
    assert engine.argsort(keys).tolist() == oracle.argsort(values, *order)


def test_wide_numbers_that_differ_only_in_their_last_bits(kernels):
    generator = np.random.default_rng(0)
    values = generator.choice([-(2**62), 0, 2**62], 20_000) + generator.integers(5000, size=20_000)
    engine, keys = loaded(kernels, [pa.array(values)])
    assert engine.argsort(keys).tolist() == oracle.argsort(values.tolist())


def test_a_later_key_sorts_only_the_rows_that_tie(kernels):
    first = [f"{row * 7919 % 3000}" for row in range(3000)] + ["7", "8"]
    second = [f"{-row}" for row in range(len(first))]
    traced = Traced(kernels)
    engine, keys = loaded(traced, [pa.array(first), pa.array(second), pa.array(second)])
    assert engine.argsort(keys).tolist() == oracle.argsort_table(
        [first, second], [False] * 2, [True] * 2
    )
    assert traced.gathered == [4]


@pytest.mark.parametrize("keep", ["first", "last"])
@pytest.mark.parametrize("kinds", [["text"], ["text", "i2"], ["text", "text"]])
def test_few_values_are_hashed_and_not_sorted(kernels, kinds, keep):
    generator = np.random.default_rng(0)
    pools = {"text": [None, *pool("text")], "i2": [None, -3, 0, 40]}
    values = [generator.choice(pools[kind], 20_000).tolist() for kind in kinds]
    traced = Traced(kernels)
    engine, keys = loaded(traced, list(map(pa.array, values)))
    assert engine.unique_rows(keys, keep).tolist() == oracle.distinct(values, keep)
    assert "first_places" in traced.calls
    assert "sort_codes" not in traced.calls
