"""Give the columns of one input the types and the categories of the whole job."""

from __future__ import annotations

from collections.abc import Mapping

import numpy as np
import pyarrow as pa

from strcol._etl import schemas
from strcol._etl.job import JobError
from strcol._interop.arrow import buffers, dictionaries
from strcol._interop.arrow.take import take


def cast(column: pa.ChunkedArray, field: pa.Field, label: str) -> pa.ChunkedArray:
    if column.type == field.type:
        return column
    try:
        if list(schemas.dictionary_types(column.type)):
            column = column.cast(schemas.without_views(field.with_type(column.type)).type)
        return column.cast(field.type)
    except MemoryError:
        raise
    except pa.ArrowException as error:
        raise JobError(
            f"column {field.name!r} of {label} cannot go from {column.type} to {field.type} to "
            f"match the other inputs ({error}); convert it to one type, or leave it out with "
            "--columns"
        ) from None


def recoded(table: pa.Table, categories: Mapping[str, pa.Array]) -> pa.Table:
    """Give each column named in `categories` that dictionary, which has each of its values once."""
    for number, field in enumerate(table.schema):
        if field.name not in categories:
            continue
        values, chunks = categories[field.name], table.column(number).chunks
        if all(chunk.dictionary.equals(values) for chunk in chunks):
            continue
        known = [values, *(chunk.dictionary for chunk in chunks)]
        numbers = dictionaries.deduplicate(pa.chunked_array(known), take)[0]
        recodings = np.split(numbers, np.cumsum([len(each) for each in known])[:-1])[1:]
        codes = [
            buffers.from_numpy(recoding).take(chunk.indices).cast(field.type.index_type)
            for recoding, chunk in zip(recodings, chunks, strict=True)
        ]
        arrays = [
            pa.DictionaryArray.from_arrays(c, values, ordered=field.type.ordered) for c in codes
        ]
        table = table.set_column(number, field, pa.chunked_array(arrays))
    return table
