"""What a file's Arrow schema declares of categories, and pyarrow's reader drops."""

import base64
import functools
from collections.abc import Iterator, Sequence

import pyarrow as pa
import pyarrow.parquet as pq

from strcol._files import schemas
from strcol._files.model import Loss
from strcol._files.parquet.footer import Leaves


def losses(
    stored_schema: bytes | None,
    schema: pa.Schema,
    leaves: Leaves,
    first_group: Sequence[pq.ColumnChunkMetaData],
) -> Iterator[Loss]:
    for kinds, field in zip(_categories(stored_schema), schema, strict=False):
        if not kinds:
            continue
        kept = schemas.dictionary_types(field.type)
        if sum(it.ordered for it in kinds) > sum(it.ordered for it in kept):
            yield Loss(
                f"pyarrow reads the ordered categories in column {field.name!r} from Parquet as "
                "plain values, so they compare by value; Arrow files keep their order",
                column=field.name,
            )
        elif getattr(field.type, "ordered", False) and first_group:
            chunk = first_group[leaves[field.name][0].number]
            if chunk.num_values and not chunk.has_dictionary_page:
                yield Loss(
                    f"the ordered categories in column {field.name!r} were saved with no "
                    "dictionary, which held their order, so they compare as they first appear; "
                    "save them again with use_dictionary=True",
                    column=field.name,
                )
        read = {None, *map(_time_trait, schemas.leaves(field.type))}
        if lost := [it.value_type for it in kinds if _time_trait(it.value_type) not in read]:
            yield Loss(
                f"pyarrow reads the categories of {lost[0]} in column {field.name!r} from Parquet "
                f"as {field.type}, and so does --where; save them as plain values",
                is_grave=True,
                column=field.name,
            )


@functools.lru_cache(maxsize=2)
def _categories(stored_schema: bytes | None) -> list[list[pa.DictionaryType]]:
    if not stored_schema:
        return []
    schema = pa.ipc.read_schema(pa.py_buffer(base64.b64decode(stored_schema)))
    return [list(schemas.dictionary_types(kind)) for kind in schema.types]


def _time_trait(kind: pa.DataType) -> str | None:
    """What Parquet's own types cannot say: a zone, or that integers are durations."""
    return str(kind) if pa.types.is_duration(kind) else getattr(kind, "tz", None)
