"""What the headers of Parquet's pages show, which pyarrow does not."""

import re
from pathlib import Path

import pyarrow.parquet as pq

READ_BUFFER_BYTES = 1 << 16
_PEEKED_BYTES = 16 << 10  # pyarrow looks this far ahead for each header.
_SAMPLED_PAGES = 4

# A header opens with three Thrift integers, a fourth if it has a checksum, and then a struct.
_INTEGER = rb"(?:\x15[\x80-\xff]{0,4}[\x00-\x7f])"
_CHECKED_PAGE = re.compile(_INTEGER + rb"{4}")
_DATA_PAGE = re.compile(rb"\x15[\x00\x06]" + _INTEGER + rb"{2,3}[\x1c\x2c\x4c\x5c]\x15")


def have_checksums(path: Path) -> bool:
    """Whether the first page, which follows the four magic bytes, has one."""
    with path.open("rb", buffering=0) as file:
        return bool(_CHECKED_PAGE.match(file.read(32), 4))


def outgrow_buffer(path: Path, chunk: pq.ColumnChunkMetaData) -> bool:
    """Whether they are many and small, judged by the middle of the data pages.

    pyarrow starts its buffer afresh only once a page has emptied it, which a small one never does.
    It then grows a page at a time to the size of the chunk, and is copied each time.
    """
    first = chunk.data_page_offset
    end = (chunk.dictionary_page_offset or first) + chunk.total_compressed_size
    size = _SAMPLED_PAGES * _PEEKED_BYTES
    if chunk.total_compressed_size <= 2 * READ_BUFFER_BYTES or not 0 < first < end - size:
        return False
    with path.open("rb", buffering=0) as file:
        file.seek((first + end - size) // 2)
        return len(_DATA_PAGE.findall(file.read(size))) >= _SAMPLED_PAGES
