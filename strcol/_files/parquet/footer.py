"""How a Parquet file is stored, which its Arrow schema does not say."""

import dataclasses
import functools
import json
import mmap
import re
from collections.abc import Mapping, Sequence
from pathlib import Path
from typing import Any

import pyarrow.parquet as pq

from strcol._files import schemas
from strcol._files.model import Leaf

# pyarrow shows the type of a group, such as Variant, only in the text of the schema.
_TOP_FIELD = re.compile(r"^  (?=optional |required |repeated )", re.MULTILINE)
_GROUP_TYPE = re.compile(r" \((?!List\)|Map\)|MAP_KEY_VALUE\))(\S+)\) \{$", re.MULTILINE)
_HOW_PYARROW_READ_IT = ("is_from_converted_type", "force_set_converted_type")
# The Thrift for the only algorithm, hash and compression that a Bloom filter's header can name.
_BLOOM_HEADER = b"\x1c\x1c\x00\x00" * 3

Leaves = Mapping[str, tuple[Leaf, ...]]
_Storage = tuple[str, bool, bool]
# By the schema's text. The files of a data set seldom differ.
_known: dict[tuple[str, ...], Leaves] = {}


def chunks(file: pq.ParquetFile, number: int) -> list[pq.ColumnChunkMetaData]:
    """The columns of a row group. `file` must be buffered, or all their pages are read.

    Asked directly about a damaged one, pyarrow aborts the process. Its reader raises instead.
    """
    if file.metadata.num_columns:  # With none, batches of no rows crash the process.
        next(file.reader.iter_batches(0, [number], use_threads=False), None)
    group = file.metadata.row_group(number)
    return [group.column(leaf) for leaf in range(group.num_columns)]


def columns(file: pq.ParquetFile) -> pq.ParquetSchema:
    """`file.schema` would tie the whole footer in a cycle, which only the collector frees."""
    return pq.ParquetSchema(file.metadata)


def leaves(file: pq.ParquetFile, group: Sequence[pq.ColumnChunkMetaData] = ()) -> Leaves:
    """The stored columns inside each column of the table, as this row group has them."""
    if not (storage := list(map(_storage, group))):
        return _declared(file)
    return {
        name: _stored_as(each, tuple(storage[leaf.number] for leaf in each))
        for name, each in _declared(file).items()
    }


def _declared(file: pq.ParquetFile) -> Leaves:
    texts = tuple(_TOP_FIELD.split(str(columns(file)))[1:])
    if texts not in _known:
        stored, schema = enumerate(columns(file)), schemas.numbered(file.schema_arrow)[0]
        _known[texts] = {
            field.name: tuple(
                Leaf(n, it.path, it.physical_type, _logical(it), tuple(_GROUP_TYPE.findall(text)))
                for _, (n, it) in zip(schemas.leaves(field.type), stored, strict=False)
            )
            for field, text in zip(schema, texts, strict=False)
        }
    return _known[texts]


@functools.cache
def _stored_as(column: tuple[Leaf, ...], storage: tuple[_Storage, ...]) -> tuple[Leaf, ...]:
    """Cached for the files of a data set to share the result."""
    return tuple(
        dataclasses.replace(leaf, codec=codec, has_bloom_filter=has_filter, has_page_index=indexed)
        for leaf, (codec, has_filter, indexed) in zip(column, storage, strict=True)
    )


def _storage(chunk: pq.ColumnChunkMetaData) -> _Storage:
    has_bloom_filter = bool(getattr(chunk, "bloom_filter_offset", None))
    has_page_index = chunk.has_column_index or chunk.has_offset_index
    return chunk.compression.lower(), has_bloom_filter, has_page_index


def hides_bloom_filters(path: Path, file: pq.ParquetFile) -> bool:
    """Whether Bloom filters that this pyarrow cannot see follow the last row group."""
    if hasattr(pq.ColumnChunkMetaData, "bloom_filter_offset"):
        return False
    if not file.num_row_groups or not file.metadata.num_columns:
        return False
    last = chunks(file, file.num_row_groups - 1)[-1]
    end = (last.dictionary_page_offset or last.data_page_offset) + last.total_compressed_size
    with path.open("rb") as raw, mmap.mmap(raw.fileno(), 0, access=mmap.ACCESS_READ) as data:
        return data.find(_BLOOM_HEADER, end, len(data) - file.metadata.serialized_size) >= 0


def _logical(column: pq.ColumnSchema) -> dict[str, Any]:
    """The logical type, in one spelling for all the ways in which files say the same."""
    if column.physical_type == "INT96":
        return {"Type": "INT96"}
    logical = json.loads(column.logical_type.to_json())
    if logical.get("isSigned") and column.physical_type == f"INT{logical['bitWidth']}":
        return {"Type": "None"}
    return {key: value for key, value in logical.items() if key not in _HOW_PYARROW_READ_IT}
