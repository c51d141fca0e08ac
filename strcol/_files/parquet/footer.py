"""How a Parquet file is stored, which its Arrow schema does not say."""

import json
import mmap
import re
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
# A page's header opens with three Thrift integers, and with a fourth if it has a checksum.
_CHECKED_PAGE = re.compile(rb"(\x15[\x80-\xff]{0,4}[\x00-\x7f]){3}\x15")

# What the schema says of a `Leaf`, by the schema's text. The files of a data set seldom differ.
_Kind = tuple[str, str, dict[str, Any], tuple[str, ...]]
_known_kinds: dict[tuple[str, ...], dict[str, list[_Kind]]] = {}


def chunks(file: pq.ParquetFile, number: int) -> list[pq.ColumnChunkMetaData]:
    """The columns of a row group. `file` must be buffered, or all their pages are read.

    Asked directly about a damaged one, pyarrow aborts the process. Its reader raises instead.
    """
    if file.metadata.num_columns:  # With none, batches of no rows crash the process.
        next(file.reader.iter_batches(0, [number], use_threads=False), None)
    group = file.metadata.row_group(number)
    return [group.column(leaf) for leaf in range(group.num_columns)]


def leaves(file: pq.ParquetFile) -> dict[str, tuple[Leaf, ...]]:
    """The stored columns inside each column of the table, as the first row group has them."""
    group = iter(chunks(file, 0) if file.num_row_groups else ())

    def leaf(kind: _Kind) -> Leaf:
        chunk = next(group, None)
        return Leaf(
            *kind,
            chunk.compression.lower() if chunk else "snappy",
            has_bloom_filter=bool(getattr(chunk, "bloom_filter_offset", None)),
            has_page_index=bool(chunk and (chunk.has_column_index or chunk.has_offset_index)),
            size=chunk.total_uncompressed_size if chunk else 0,
        )

    return {name: tuple(map(leaf, kinds)) for name, kinds in _kinds(file).items()}


def _kinds(file: pq.ParquetFile) -> dict[str, list[_Kind]]:
    texts = tuple(_TOP_FIELD.split(str(file.schema))[1:])
    if texts not in _known_kinds:
        columns, schema = iter(file.schema), schemas.numbered(file.schema_arrow)[0]
        _known_kinds[texts] = {
            field.name: [
                (it.path, it.physical_type, _logical(it), tuple(_GROUP_TYPE.findall(text)))
                for _, it in zip(schemas.leaves(field.type), columns, strict=False)
            ]
            for field, text in zip(schema, texts, strict=False)
        }
    return _known_kinds[texts]


def has_checksums(path: Path) -> bool:
    """Whether the first page, which follows the four magic bytes, has one."""
    with path.open("rb", buffering=0) as file:
        return bool(_CHECKED_PAGE.match(file.read(32), 4))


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
