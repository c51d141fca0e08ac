"""What a file's Arrow schema declares of categories, and pyarrow's reader drops."""

import base64
import functools
from collections.abc import Iterator

import pyarrow as pa

from strcol._files import schemas
from strcol._files.model import Loss


def losses(stored_schema: bytes | None, schema: pa.Schema) -> Iterator[Loss]:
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
