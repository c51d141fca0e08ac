"""Every Arrow type rides along, and the same kind of container comes back."""

import tracemalloc

import numpy as np
import pandas as pd
import pyarrow as pa
import pytest

import strcol
from strcol._core import tuning
from tests import oracle
from tests.tables.layouts import CONTAINERS, STRING_LAYOUTS, WORDS, cuts, runs

CHILDREN = {
    **{name: STRING_LAYOUTS[name] for name in ("string", "string_view", "dictionary_of_views")},
    "runs": STRING_LAYOUTS["runs"],
    "extension": STRING_LAYOUTS["extension_of_views"],
    "null": lambda values: pa.nulls(len(values)),
    "interval": lambda values: pa.array(
        [None if v is None else (len(v), 1, 2) for v in values], pa.month_day_nano_interval()
    ),
    "list_of_views": lambda values: CONTAINERS["list"](pa.array(values, pa.string_view())),
    "struct": lambda values: CONTAINERS["struct"](pa.array(values, pa.string())),
    "union": lambda values: CONTAINERS["dense_union"](pa.array(values, pa.string_view())),
}
POOLS = []  # Each must outlive all that it lends.


def read(column):
    """`to_pylist`, which before pyarrow 25 misplaces the nulls of a sliced sparse union."""
    if column.type.id != pa.sparse_union([]).id:
        return column.to_pylist()
    values = []
    for chunk in getattr(column, "chunks", [column]):
        fields = {code: chunk.field(n).to_pylist() for n, code in enumerate(chunk.type.type_codes)}
        values += [fields[item.type_code][row] for row, item in enumerate(chunk)]
    return values


@pytest.mark.parametrize("container", CONTAINERS)
def test_any_type_is_a_payload(container, route):
    for name, child in CHILDREN.items():
        if container == name in ("runs", "extension"):
            continue  # Arrow has no such type.

        def make(values, child=child):
            return CONTAINERS[container](child(values))

        for cut, payload in cuts(make, WORDS).items():
            rows, values = len(payload), read(payload)
            key = [str(row * 7 % 5) for row in range(rows)]
            table = pa.table({"key": pa.array(key, pa.string()), "payload": payload})
            repeated = [rows - 1, 0, 0] if rows else []
            mask = [row % 3 > 0 for row in range(rows)]
            for result, expected in [
                (strcol.sort(table, "key", **route)["payload"], oracle.argsort(key)),
                (strcol.take(payload, repeated, **route), repeated),
                (strcol.take(payload, [], **route), []),
                (strcol.filter(payload, mask, **route), [r for r in range(rows) if mask[r]]),
            ]:
                result.validate(full=True)
                assert result.type == payload.type, (name, cut)
                assert result.to_pylist() == oracle.pick(values, expected), (name, cut)


@pytest.fixture
def every_chunk_is_large(monkeypatch):
    monkeypatch.setattr(tuning, "ARROW_KEPT_CHUNK_BYTES", 0)
    monkeypatch.setattr(tuning, "ARROW_JOINED_ROWS_PER_CHUNK", 1)


@pytest.mark.parametrize("container", CONTAINERS)
def test_any_type_is_filtered_a_chunk_at_a_time(container, route, every_chunk_is_large):
    make = CONTAINERS[container]
    for cut, payload in cuts(lambda values: make(pa.array(values, pa.string())), WORDS).items():
        rows = range(len(payload))
        views = pa.array(map(str, rows), pa.string_view())
        table = pa.table({"row": pa.array(rows, pa.int64()), "view": views, "payload": payload})
        kept = [row for row in rows if row > 2 and row % 3]
        result = strcol.filter(table, [row in kept for row in rows], **route)
        result.validate(full=True)
        assert result.schema == table.schema, cut
        assert result["row"].to_pylist() == list(map(int, result["view"].to_pylist())) == kept
        assert result["payload"].to_pylist() == oracle.pick(read(payload), kept), cut


def test_a_filter_merges_the_dictionaries_inside_large_chunks(every_chunk_is_large):
    coded = (pa.array([word]).dictionary_encode() for word in "ab")
    column = pa.chunked_array([pa.StructArray.from_arrays([it], ["word"]) for it in coded])
    (chunk,) = strcol.filter(column, [True, True]).chunks
    assert chunk.field("word").dictionary.to_pylist() == ["a", "b"]


def peak_bytes(work):
    """The most that Arrow has lent at once, within `work`."""
    usual = pa.default_memory_pool()
    POOLS.append(counted := pa.proxy_memory_pool(usual))
    pa.set_memory_pool(counted)
    try:
        work()
    finally:
        pa.set_memory_pool(usual)
    return counted.max_memory()


def in_slices(array, rows):
    return pa.chunked_array(array.slice(start, rows) for start in range(0, len(array), rows))


@pytest.mark.parametrize("kind", [pa.decimal32(9), pa.decimal64(9)])
def test_dictionaries_of_narrow_decimals_are_merged(kind):
    chunks = [pa.DictionaryArray.from_arrays([0], pa.array([it], kind)) for it in (2, 1, 2)]
    assert strcol.sort(pa.chunked_array(chunks)).to_pylist() == [1, 2, 2]


def test_a_few_wide_rows_are_taken_without_joining_the_chunks():
    column = in_slices(pa.FixedSizeListArray.from_arrays(np.arange(2_560_000), 256), 1000)
    rows = [9000, 5, 5]
    assert strcol.take(column, rows).to_pylist() == [column[row].as_py() for row in rows]
    assert 0 < peak_bytes(lambda: strcol.take(column, rows)) < column.nbytes / 100


def test_a_few_rows_leave_a_pandas_frame_without_a_copy_of_the_others():
    column = in_slices(pa.array(np.arange(10**6, 10**6 + 400_000)).cast(pa.large_string()), 50_000)
    text = pd.StringDtype("pyarrow").__from_arrow__(column)
    frame = pd.DataFrame(np.ones((len(column), 2)), text, copy=False).assign(id=text, thing=None)
    pd.testing.assert_frame_equal(strcol.take(frame, [-1, 5]), frame.take([-1, 5]))
    assert 0 < peak_bytes(lambda: strcol.take(frame, [-1, 5])) < column.nbytes / 100
    tracemalloc.start()
    strcol.take(frame, [-1, 5])
    _, numpy_peak = tracemalloc.get_traced_memory()
    tracemalloc.stop()
    assert numpy_peak < len(frame)


def test_wide_rows_are_filtered_without_joining_the_chunks():
    column = in_slices(pa.FixedSizeListArray.from_arrays(np.arange(2_560_000), 64), 5000)
    mask = pa.array(np.arange(len(column)) % 10 > 0)
    assert strcol.filter(column, mask).equals(column.filter(mask))
    assert 0 < peak_bytes(lambda: strcol.filter(column, mask)) < 1.2 * column.nbytes


@pytest.mark.parametrize("kind", [pa.string_view(), pa.binary_view()])
def test_slices_of_views_with_many_buffers(kind):
    values = [None if row % 7 == 0 else str(row) * (row % 9) for row in range(400)]
    joined = pa.concat_arrays([pa.array(values[at : at + 10], kind) for at in range(0, 400, 10)])
    for rows in ([], [1], [*range(400)][::-1]):
        result = strcol.take(in_slices(joined, 25), rows)
        result.validate(full=True)
        assert result.type == kind
        assert result.to_pylist() == oracle.pick(joined.to_pylist(), rows)


def test_slices_of_one_list_column_are_not_each_joined_whole():
    words = pa.array(map(str, range(100_000)))
    lists = pa.ListArray.from_arrays(range(0, len(words) + 1, 10), words)
    column, rows = in_slices(lists, 1000), np.arange(len(lists))
    assert strcol.take(column, rows).equals(column)
    assert lists.nbytes < peak_bytes(lambda: strcol.take(column, rows)) < 4 * lists.nbytes


NUMBER_LISTS = {
    "list": lambda child, offsets, nulls: pa.ListArray.from_arrays(offsets, child, mask=nulls),
    "large_list": lambda child, offsets, nulls: pa.LargeListArray.from_arrays(
        offsets, child, mask=nulls
    ),
    "fixed_size_list": lambda child, _, nulls: pa.FixedSizeListArray.from_arrays(
        child, 9, mask=nulls
    ),
}


@pytest.mark.parametrize("dtype", ["int8", "uint64", "float16", "float32"])
@pytest.mark.parametrize("lists", NUMBER_LISTS)
def test_long_lists_of_numbers_are_a_payload(lists, dtype, route):
    def make(values):
        rows = len(values)
        child = pa.array((np.arange(9 * rows + 5) % 101).astype(dtype))[5:]
        offsets = [9 * row + 9 * (row % 4 == 1) for row in range(rows)] + [9 * rows]
        nulls = pa.array([value is None for value in values], pa.bool_())
        return NUMBER_LISTS[lists](child, offsets, nulls)

    for cut, payload in cuts(make, WORDS).items():
        positions = [*range(len(payload))][::-1] * 2
        result = strcol.take(payload, positions, **route)
        result.validate(full=True)
        assert result.type == payload.type, cut
        assert result.to_pylist() == oracle.pick(payload.to_pylist(), positions), cut


@pytest.mark.parametrize(("size", "skipped"), [(16, 0), (16, 8), (16, 3), (12, 0)])
def test_vectors_keep_their_null_elements(size, skipped, route):
    def make(values):
        numbers = np.arange(skipped + size * len(values))
        is_null = (numbers % 7 == 0) & (None in values)
        child = pa.array(numbers.astype(np.float32), mask=is_null)[skipped:]
        nulls = pa.array([value is None for value in values], pa.bool_())
        return pa.FixedSizeListArray.from_arrays(child, size, mask=nulls)

    mixed = pa.chunked_array([make(WORDS)[1:], make(["full"] * 3)[1:], make([None])])
    for cut, payload in (cuts(make, WORDS) | {"some with no nulls": mixed}).items():
        positions = [*range(len(payload))][::-1] * 2
        result = strcol.take(payload, positions, **route)
        result.validate(full=True)
        assert result.to_pylist() == oracle.pick(payload.to_pylist(), positions), cut


@pytest.mark.parametrize("null_share", [0, 0.1, 0.9])
@pytest.mark.parametrize("chunks", [1, 7])
def test_many_lists_of_numbers_are_a_payload(chunks, null_share):
    rng, rows = np.random.default_rng(0), 70_000
    offsets = np.append(0, rng.integers(0, 80, rows).cumsum())
    nulls = pa.array(rng.random(rows) < null_share)
    lists = pa.LargeListArray.from_arrays(offsets, np.arange(offsets[-1]), mask=nulls)
    column = in_slices(lists, rows // chunks)
    positions = rng.permutation(rows)
    assert strcol.take(column, positions).equals(column.take(positions))


@pytest.mark.parametrize("layout", ["string_view", "binary_view"])
@pytest.mark.parametrize("container", ["bare", "list", "struct"])
def test_views_of_short_strings_can_be_exported(layout, container, route):
    column = CONTAINERS[container](STRING_LAYOUTS[layout](["pear", None, "fig"]))
    result = strcol.take(column, [2, 1, 0], **route)
    exported = pa.Array._import_from_c_capsule(*result.__arrow_c_array__())
    assert exported.to_pylist() == column.to_pylist()[::-1]


def test_a_few_rows_from_long_chunks(route):
    values = [str(row) for row in range(30_000)]
    column = pa.chunked_array([values[:10_000], [], values[10_000:20_001], values[20_001:]])
    rows = [29_999, 0, 10_000, 9_999, 20_001, 0]
    assert strcol.take(column, rows, **route).to_pylist() == oracle.pick(values, rows)


def test_more_rows_than_the_run_ends_can_count(route):
    column = runs(pa.array(["a", "b"]), "int16")
    result = strcol.take(column, [0] * 30_000 + [1] * 10_000, **route)
    assert result.type == column.type
    assert result.to_pylist() == ["a"] * 30_000 + ["b"] * 10_000


@pytest.mark.parametrize("container", [pa.table, pa.record_batch])
@pytest.mark.parametrize("rows", [0, 3])
def test_the_schema_is_unchanged(container, rows, route):
    fields = [pa.field("key", pa.string(), False, {"unit": "none"}), ("n", pa.int8()), ("n", "str")]
    schema = pa.schema(fields, {"source": "test"})
    table = container([["b", "a", "b"], [1, 2, 3], ["x", "y", None]], schema=schema)[:rows]
    mask = [True, False, False][:rows]
    for result in [
        strcol.sort(table, **route),
        strcol.top_k(table, 0, "key", **route),
        strcol.take(table, [], **route),
        strcol.filter(table, mask, **route),
        strcol.distinct(table, "key", **route),
        *strcol.partition(table, mask, mask, **route),
    ]:
        assert type(result) is type(table)
        assert result.schema.equals(schema, check_metadata=True)


@pytest.mark.parametrize("container", [pa.table, pa.record_batch])
def test_rows_are_counted_without_columns(container, route):
    table = container({"a": [1, 2, 3]}).select([])
    assert strcol.take(table, [0, 0], **route).shape == (2, 0)
    assert strcol.filter(table, [True, False, False], **route).shape == (1, 0)


def test_default_keys_are_the_string_columns_from_the_left(route):
    table = pa.table(
        {
            "number": [0, 1, 2, 3],
            "category": pa.array(["b", "a", "a", "a"]).dictionary_encode(),
            "list": [["a"]] * 4,
            "bytes": [b"a", b"y", b"x", b"x"],
            "view": pa.array(["a", "a", "n", "m"], pa.string_view()),
        }
    )
    assert strcol.argsort(table, **route).to_pylist() == [3, 2, 1, 0]


@pytest.mark.parametrize("name", ["a.b", ".a", "", "a[0]", "0"])
def test_names_are_literal(name, route):
    table = pa.table({"a": [{"b": 0}, {"b": 1}], name: ["y", "x"]})
    assert strcol.argsort(table, [name], **route).to_pylist() == [1, 0]


@pytest.mark.parametrize(
    ("index", "labels"),
    [
        (pd.RangeIndex(10, 12), [0, 1]),
        (pd.RangeIndex(0, 4, 2), [0, 1]),
        (pd.RangeIndex(2, name="id"), [0, 1]),
        (pd.Index([10, 12]), [12, 10]),
    ],
)
@pytest.mark.filterwarnings("ignore:.*preserve_index=True")
def test_no_pandas_label_lands_on_a_wrong_row(index, labels, route):
    table = pa.Table.from_pandas(pd.DataFrame({"key": ["b", "a"]}, index=index))
    result = strcol.sort(table, "key", **route).to_pandas()
    assert result["key"].tolist() == ["a", "b"]
    assert (result.index.tolist(), result.index.name) == (labels, None)


def test_metadata_for_the_default_pandas_index_is_kept():
    table = pa.Table.from_pandas(pd.DataFrame({"key": ["b", "a"]}))
    assert strcol.sort(table).schema.metadata == table.schema.metadata
