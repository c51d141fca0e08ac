"""Give a key, and the values that are sought in it, one type."""

import pyarrow as pa
import pyarrow.compute as pc

from strcol._interop.arrow import buffers, dictionaries, keys, times
from strcol._interop.arrow.take import take

_ANY_INTEGER = pa.decimal128(20)


def align(key: pa.ChunkedArray, values: pa.ChunkedArray) -> tuple[pa.ChunkedArray, pa.ChunkedArray]:
    """No value is changed: one that the common type cannot hold exactly is an error."""
    if pa.types.is_dictionary(key.type) and key.type.ordered and key.num_chunks:
        return _as_places(key, values)
    if pa.types.is_dictionary(key.type) or pa.types.is_dictionary(values.type):
        return align(_decoded(key), _decoded(values))
    kinds = key.type, values.type
    # An extension's strings are strings, but its numbers, as of a period, mean something else.
    extensions = [it for it in kinds if isinstance(it, pa.BaseExtensionType)]
    is_opaque = len(extensions) == 2 or not all(map(keys.holds_strings, extensions))
    if is_opaque and key.type != values.type and values.null_count < len(values):
        raise _mismatch(*kinds)
    key, values = keys.plain(key), keys.plain(values)
    if values.null_count == len(values):
        return key, buffers.chunked(pa.nulls(len(values), key.type))
    if key.null_count == len(key) and (len(key) == 0 or pa.types.is_null(key.type)):
        return buffers.chunked(pa.nulls(len(key), values.type)), values
    if pa.uuid() in kinds and (buffers.is_text(key.type) or buffers.is_text(values.type)):
        raise _mismatch(*kinds)  # Its 16 bytes are not its spelling.
    if (kind := _common_type(key.type, values.type)) is None:
        raise _mismatch(*kinds)
    try:
        return key.cast(kind), values.cast(kind)
    except pa.ArrowInvalid as error:
        if pa.types.is_timestamp(kind) or pa.types.is_duration(kind):
            return _in_nanoseconds(key), _in_nanoseconds(values)
        raise ValueError(
            f"it holds {key.type} and the values {values.type}, and no type holds both exactly "
            f"({error}); convert the values to {key.type}"
        ) from None


def _as_places(
    key: pa.ChunkedArray, values: pa.ChunkedArray
) -> tuple[pa.ChunkedArray, pa.ChunkedArray]:
    """Ordered categories compare by their places in the order that they declare."""
    codes, categories = dictionaries.unify(key, take)
    listed, aligned = align(buffers.chunked(categories), values)
    joined = pa.chunked_array([*listed.chunks, *aligned.chunks], listed.type)
    numbers, _ = dictionaries.deduplicate(joined, take)
    is_valid = buffers.contiguous(joined.is_valid())
    is_unknown = buffers.flags_of(is_valid) & (numbers > numbers[: len(listed)].max(initial=-1))
    if is_unknown.any():
        unknown = values[is_unknown.argmax() - len(listed)].as_py()
        raise ValueError(
            f"{unknown!r} is not among its ordered categories, so it has no place; add the "
            "category, or search the column as plain values"
        )
    places = buffers.from_numpy(numbers)
    places = pc.if_else(is_valid, places, pa.nulls(len(places), places.type))
    return buffers.chunked(places.take(codes)), buffers.chunked(places[len(listed) :])


def _in_nanoseconds(column: pa.ChunkedArray) -> pa.ChunkedArray:
    """As decimals, which hold the year 9999 too."""
    column = column.cast(pa.timestamp("ms")) if pa.types.is_date(column.type) else column
    ticks = column.cast(pa.int64()).cast(_ANY_INTEGER)
    return pc.multiply(ticks, pa.scalar(times.NANOSECONDS[column.type.unit], pa.decimal128(10)))


def _decoded(column: pa.ChunkedArray) -> pa.ChunkedArray:
    return dictionaries.decode(column, take) if pa.types.is_dictionary(column.type) else column


def _common_type(key: pa.DataType, values: pa.DataType) -> pa.DataType | None:
    kinds: tuple[pa.DataType, ...] = key, values
    if key == values:
        return key
    if all(map(keys.holds_strings, kinds)) and buffers.is_text(key) == buffers.is_text(values):
        return key  # Widening the key instead would copy its offsets.
    if any(map(pa.types.is_decimal, kinds)) and any(map(pa.types.is_floating, kinds)):
        return None
    if all(map(pa.types.is_integer, kinds)) and pa.uint64() in kinds:
        return _ANY_INTEGER
    if any(map(pa.types.is_decimal, kinds)):
        kinds = tuple(_ANY_INTEGER if pa.types.is_integer(it) else it for it in kinds)
    if any(map(pa.types.is_timestamp, kinds)):
        kinds = tuple(pa.timestamp("s") if pa.types.is_date(it) else it for it in kinds)
    if all(getattr(it, "tz", None) for it in kinds):
        kinds = key, pa.timestamp(values.unit, key.tz)
    schemas = [pa.schema([("key", kind)]) for kind in kinds]
    try:
        return pa.unify_schemas(schemas, promote_options="permissive").field(0).type
    except (pa.ArrowTypeError, pa.ArrowInvalid):
        return None


def _mismatch(key: pa.DataType, values: pa.DataType) -> TypeError:
    ours, theirs = (f"{it}[{it.freq}]" if hasattr(it, "freq") else it for it in (key, values))
    if str(ours) == str(theirs):  # as are intervals, whatever their ends
        ours, theirs = (getattr(it, "storage_type", it) for it in (key, values))
    way_out = "convert them to its type"
    if key == pa.uuid():
        way_out = "give each as uuid.UUID(text).bytes"
    elif hasattr(key, "closed") and not hasattr(values, "closed"):  # pandas' intervals
        way_out = "to find the bin that holds a value, search the edges of the bins"
    elif pa.types.is_timestamp(key) and pa.types.is_timestamp(values):
        way_out = "give them a time zone" if key.tz else "drop their time zone"
    elif pa.types.is_temporal(key) and buffers.is_text(values):
        way_out = "text is never parsed, so convert it first, as with pandas.to_datetime"
    return TypeError(f"it holds {ours}, but the values are {theirs}; {way_out}")
