"""Read some columns as the files store them, to settle a job's types before it runs."""

from collections.abc import Collection, Iterable, Iterator, Sequence

import pyarrow as pa

from strcol._files import cells, ipc, parquet, streams
from strcol._files.model import Source
from strcol._files.reading import TABLE_BYTES, blaming

_CODED_BYTES = 256 << 20  # as if each row were wide; a million codes take far less
_TOGETHER_BYTES = 4 << 20


def together(sources: Sequence[Source], names: Iterable[str]) -> Iterator[list[str]]:
    """Group columns that are small between them, so that the files are opened once for all."""
    in_arrow = sum(source.path.stat().st_size for source in sources if source.format == "arrow")

    def size(name: str) -> int:
        parts = (len(it.groups) * (cells.CHUNK_BYTES + sum(it.sizes_of([name]))) for it in sources)
        return in_arrow + sum(parts)

    return streams.packs(names, size, _TOGETHER_BYTES)


def read(source: Source, names: Collection[str], *, coded: bool = False) -> Iterator[pa.Table]:
    """Those of these columns that a Parquet or an Arrow file has, a piece at a time."""
    if not (held := [name for name in source.schema.names if name in names]):
        return
    with blaming(source.label):
        if source.format != "parquet":
            tables = ipc.stream(source, TABLE_BYTES)
        elif coded:
            tables = parquet.stream(source, held, held, max(TABLE_BYTES, _CODED_BYTES // len(held)))
        else:
            tables = parquet.stream(source, held, [], TABLE_BYTES)
        yield from (table.select(held) for table in tables)
