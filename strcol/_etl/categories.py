"""Fit the differing dictionaries of a category column into one output file."""

from __future__ import annotations

import itertools
from collections.abc import Iterator, Sequence

import numpy as np
import pyarrow as pa

from strcol._etl import ipc, parquet, reading, schemas
from strcol._etl.job import Job, Source
from strcol._interop.arrow import buffers, dictionaries
from strcol._interop.arrow.take import take


def widened(inputs: Sequence[Source], schema: pa.Schema) -> pa.Schema:
    """Widen the codes that the dictionaries, joined, would not fit.

    A file fixes the type before its first row, so the dictionaries are read ahead.
    """
    if len(inputs) == 1 and not (inputs[0].is_stream or inputs[0].row_groups > 1):
        return schema
    return pa.schema([_widened(inputs, field) for field in schema], schema.metadata)


def growing(job: Job, schema: pa.Schema, tables: Iterator[pa.Table]) -> Iterator[pa.Table]:
    """Recode tables so that each dictionary extends the last: an Arrow file cannot replace one."""
    coded = [number for number, field in enumerate(schema) if pa.types.is_dictionary(field.type)]
    latest: dict[int, list[pa.Array]] = {}
    for table in filter(len, tables):
        for number in coded:
            field, chunks = schema.field(number), table.column(number).chunks
            if number not in latest and not any(len(chunk.dictionary) for chunk in chunks):
                # Nor can it extend an empty one, so start from the first that the inputs have.
                ahead = (chunk for source in job.inputs for chunk in _chunks(source, field))
                latest[number] = list(itertools.islice((c[:0] for c in ahead if c.dictionary), 1))
            column = dictionaries.join(pa.chunked_array(latest.get(number, []) + chunks), take)
            latest[number] = [column[:0]]
            table = table.set_column(number, field, column)
        yield table


def _widened(inputs: Sequence[Source], field: pa.Field) -> pa.Field:
    kinds = list(_dictionary_types(field.type))
    if all(kind.index_type.bit_width >= 32 for kind in kinds):
        return field
    counts = iter(_counts(inputs, field, len(kinds)))
    return schemas.with_dictionaries(field, lambda kind: _holding(kind, next(counts)))


def _counts(inputs: Sequence[Source], field: pa.Field, places: int) -> list[int]:
    """For each dictionary in the column's type, its values in all; 0 if one chunk has them all."""
    known: list[list[pa.Array]] = [[] for _ in range(places)]
    largest = [0] * places
    for source in inputs:
        for chunk in _chunks(source, field):
            coded = (a for a in schemas.values_in(chunk) if pa.types.is_dictionary(a.type))
            for place, array in enumerate(coded):
                largest[place] = max(largest[place], len(array.dictionary))
                values = pa.chunked_array([*known[place], array.dictionary])
                known[place] = [dictionaries.deduplicate(values, take)[1].cast(values.type)]
    totals = [sum(map(len, values)) for values in known]
    return [total if total > most else 0 for total, most in zip(totals, largest, strict=True)]


def _chunks(source: Source, field: pa.Field) -> Iterator[pa.Array]:
    if source.format == "parquet":
        tables = parquet.row_groups(source, [field.name])
    else:
        tables = ipc.stream(source, reading.TABLE_BYTES)
    with reading.blaming(source.label):
        for table in tables:
            yield from table[field.name].cast(field.type).chunks


def _holding(kind: pa.DictionaryType, count: int) -> pa.DictionaryType:
    # Arrow joins dictionaries only if the number of values is itself a valid code.
    choices = (kind.index_type, pa.int16(), pa.int32(), pa.int64())
    codes = next(each for each in choices if count <= np.iinfo(buffers.numpy_dtype(each)).max)
    return pa.dictionary(codes, kind.value_type, kind.ordered)


def _dictionary_types(kind: pa.DataType) -> Iterator[pa.DictionaryType]:
    if pa.types.is_dictionary(kind):
        yield kind
    for child in schemas.children(kind):
        yield from _dictionary_types(child.type)
