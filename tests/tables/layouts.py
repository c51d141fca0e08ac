"""Arrow columns of every type, and the ways in which they can be cut up."""

import datetime
import decimal

import pyarrow as pa
import pyarrow.compute as pc

LONG = "a value too long to lie within a view"
WORDS = ["pear", None, "", "a\0", LONG, "a", "é", "pear", None, "a\0b", LONG + "!", "Fig", "a"]
ROWS = len(WORDS)


class Tagged(pa.ExtensionType):
    def __init__(self, storage):
        super().__init__(storage, "strcol.tests.tagged")

    def __arrow_ext_serialize__(self):
        return b""

    @classmethod
    def __arrow_ext_deserialize__(cls, storage, serialized):
        return cls(storage)


def tagged(array):
    return pa.ExtensionArray.from_storage(Tagged(array.type), array)


def dictionary(array, index_type="int8"):
    """Encode without Arrow's kernel, which lacks most types. Nulls stay among the values."""
    codes = pa.array(range(len(array)), index_type)
    return pa.DictionaryArray.from_arrays(codes, array)


def runs(array, end_type="int32"):
    return pa.RunEndEncodedArray.from_arrays(pa.array(range(1, len(array) + 1), end_type), array)


def _encoded(values):
    return [None if value is None else value.encode() for value in values]


# Each makes a column from a list of strings and nulls, and keeps their order.
STRING_LAYOUTS = {
    "string": lambda values: pa.array(values, pa.string()),
    "large_string": lambda values: pa.array(values, pa.large_string()),
    "string_view": lambda values: pa.array(values, pa.string_view()),
    "binary": lambda values: pa.array(_encoded(values), pa.binary()),
    "large_binary": lambda values: pa.array(_encoded(values), pa.large_binary()),
    "binary_view": lambda values: pa.array(_encoded(values), pa.binary_view()),
    "dictionary": lambda values: pa.array(values, pa.string()).dictionary_encode(),
    "dictionary_of_views": lambda values: dictionary(pa.array(values, pa.string_view()), "uint32"),
    "runs": lambda values: pc.run_end_encode(pa.array(values, pa.string())),
    "runs_of_views": lambda values: runs(pa.array(values, pa.string_view())),
    "extension": lambda values: tagged(pa.array(values, pa.string())),
    "extension_of_views": lambda values: tagged(pa.array(values, pa.string_view())),
    "json": lambda values: pa.array(values, pa.json_()),
}

_INTEGERS = [3, None, -128, 0, 127, 3, -1, None, 1, 0, 64, -2, 3]
_FLOATS = [1.5, None, float("nan"), -0.0, 0.0, float("inf"), -float("inf"), -2.5, -0.0, 0.25]
_FLOATS += [-float("nan"), 1.5, None]


def _numbers(kind, convert):
    return pa.array([None if value is None else convert(value) for value in _INTEGERS], kind)


def _hundredths(value):
    return decimal.Decimal(value * 37) / 100


OTHER_KEYS = [
    _numbers(pa.int8(), int),
    _numbers(pa.int16(), lambda value: value << 8),
    _numbers(pa.int32(), lambda value: value << 24),
    _numbers(pa.int64(), lambda value: value << 56),
    _numbers(pa.uint8(), lambda value: value + 128),
    _numbers(pa.uint64(), lambda value: (value + 128) << 56),
    _numbers(pa.bool_(), lambda value: value > 0),
    _numbers(pa.date32(), int),
    _numbers(pa.date64(), lambda value: value * 86_400_000),
    _numbers(pa.time32("s"), abs),
    _numbers(pa.time64("us"), abs),
    _numbers(pa.timestamp("ms", "UTC"), int),
    _numbers(pa.duration("s"), lambda value: datetime.timedelta(days=value)),
    _numbers(pa.decimal32(6, 2), _hundredths),
    _numbers(pa.decimal128(20, 2), _hundredths),
    _numbers(pa.decimal256(50, 2), _hundredths),
    _numbers(pa.binary(2), lambda value: bytes([value % 256, 0])),
    _numbers(pa.uuid(), lambda value: bytes([value % 256] * 16)),
    _numbers(pa.int64(), int).dictionary_encode(),
    pa.array(_FLOATS, pa.float32()).cast(pa.float16()),
    pa.array(_FLOATS, pa.float32()),
    pa.array(_FLOATS, pa.float64()),
    dictionary(pa.array(_FLOATS)),
    pa.nulls(ROWS),
]


def _nulls(child):
    return pa.array([row % 5 == 3 for row in range(len(child))])


def _offsets(child, kind="int32"):
    """Lists of 0, 2 and 1 elements in turn. Some that have elements are null."""
    return pa.array([row - (row % 3 == 1) for row in range(len(child))] + [len(child)], kind)


def _list_view(factory, kind):
    def make(child):
        starts = pa.array(range(len(child))[::-1], kind)
        sizes = pa.array([min(row, 2) for row in range(len(child))], kind)
        return factory.from_arrays(starts, sizes, child, mask=_nulls(child))

    return make


def _union_parts(child):
    codes = pa.array([(5, 5, 2)[row % 3] for row in range(len(child))], pa.int8())
    return codes, [child, pa.array(range(len(child)))], ["child", "number"], [5, 2]


def _dense_union(child):
    codes, *rest = _union_parts(child)
    return pa.UnionArray.from_dense(codes, pa.array(range(len(child)), pa.int32()), *rest)


# Each wraps a column in one more level, and keeps its length.
CONTAINERS = {
    "bare": lambda child: child,
    "list": lambda child: pa.ListArray.from_arrays(
        _offsets(child), child, pa.list_(pa.field("element", child.type)), mask=_nulls(child)
    ),
    "large_list": lambda child: pa.LargeListArray.from_arrays(
        _offsets(child, "int64"), child, mask=_nulls(child)
    ),
    "list_view": _list_view(pa.ListViewArray, "int32"),
    "large_list_view": _list_view(pa.LargeListViewArray, "int64"),
    "fixed_size_list": lambda child: pa.FixedSizeListArray.from_arrays(
        pa.concat_arrays([child, child]), 2, mask=_nulls(child)
    ),
    "struct": lambda child: pa.StructArray.from_arrays(
        [child, pa.array(range(len(child)))], ["child", "number"], mask=_nulls(child)
    ),
    "map": lambda child: pa.MapArray.from_arrays(
        _offsets(child), pa.array(map(str, range(len(child))), pa.string_view()), child
    ),
    "sparse_union": lambda child: pa.UnionArray.from_sparse(*_union_parts(child)),
    "dense_union": _dense_union,
    "dictionary": dictionary,
    "runs": runs,
    "extension": tagged,
}


def cuts(make, values):
    """Columns with the same type, held in each way that a reader of buffers can get wrong."""
    whole = make(values)
    padded = make(["x", None, "y", *values, "z"])[3:-1]
    return {
        "whole": whole,
        "sliced": padded,
        "chunks of one array": pa.chunked_array([padded[:5], padded[5:5], padded[5:]]),
        "chunks made apart": pa.chunked_array([make(values[:6]), padded[:0], make(values[6:])]),
        "one row": whole[2:3],
        "no rows": whole[:0],
        "no chunks": pa.chunked_array([], whole.type),
        "all null": make([None] * 4),
    }
