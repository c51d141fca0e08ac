"""How many rows of a Parquet row group to decode at once, for memory to stay bounded."""

from collections.abc import Iterator, Sequence
from typing import Any, NamedTuple

import numpy as np
import pyarrow as pa
import pyarrow.parquet as pq
from numpy.typing import NDArray

from strcol._files import cells
from strcol._files.model import Source
from strcol._files.parquet import footer, pages, widths

_LEAST_ROW_BYTES = 256  # Sizes are averages, so this leaves room for a stretch of wide rows.
VALUE_BYTES = 12  # A number or an offset, and the two levels that place it in its row.
LEAST_COLUMN_BYTES = 32 << 10  # Each column of a batch costs a call.
_FAIR_ROWS = 1024  # In shorter batches, the cost of each batch starts to show.


class Plan(NamedTuple):
    """The rows are cut into blocks, and each block into batches of its own size."""

    whole: set[str]  # These columns need a reader with `buffer_bytes`, to hold them whole.
    buffer_bytes: int
    block: int
    steps: Sequence[int]  # The last holds for any further blocks.

    def read(self, file: pq.ParquetFile, number: int, columns: Any) -> Iterator[pa.Table]:
        done = 0
        for batch in file.iter_batches(self._step_at(0), [number], columns):
            done += len(batch)
            yield pa.Table.from_batches([batch])
            file.reader.set_batch_size(self._step_at(done))

    def _step_at(self, row: int) -> int:
        number, place = divmod(row, self.block)
        if number >= len(self.steps) - 1:
            return self.steps[-1]
        return min(self.steps[number], self.block - place)


def plan(
    source: Source,
    file: pq.ParquetFile,
    number: int,
    columns: Sequence[str],
    categories: Sequence[str],
    batch_bytes: int,
) -> Plan:
    """Those `columns` that are `categories` stay as codes."""
    group = file.metadata.row_group(number)
    names = {leaf.path: name for name in columns for leaf in source.leaves[name]}
    read = {n: it for n, it in enumerate(footer.chunks(file, number)) if it.path_in_schema in names}
    # Nulls and repeats are stored in next to nothing, but each has its place once it is decoded.
    places = VALUE_BYTES * sum(chunk.num_values for chunk in read.values())
    null_row = sum(cells.null_bytes(source.schema.field(name).type) for name in columns)
    places = max(places, group.num_rows * null_row)
    placed = group.num_rows * max(batch_bytes, LEAST_COLUMN_BYTES * len(read)) // max(1, places)
    stored = group.num_rows * batch_bytes // max(1, group.total_byte_size)
    most = max(1, min(placed, stored, group.num_rows, batch_bytes // _LEAST_ROW_BYTES))
    held = [chunk for chunk in read.values() if pages.outgrow_buffer(source.path, chunk)]
    whole = {names[chunk.path_in_schema] for chunk in held}
    buffer_bytes = max([0, *(it.total_compressed_size for it in held)]) + pages.READ_BUFFER_BYTES

    # A dictionary, or a shared prefix, stores a long value once, however many rows have it.
    chunks = {
        leaf: chunk
        for leaf, chunk in read.items()
        if names[chunk.path_in_schema] not in categories
        and chunk.physical_type.endswith("BYTE_ARRAY")
        and (widths.is_coded(chunk) or widths.has_prefixes(chunk))
    }

    def fitting(bounds: dict[int, widths.Widths]) -> NDArray[np.int64]:
        return np.clip(batch_bytes / np.maximum(sum(bounds.values()), 1), 1, most).astype(int)

    values = {leaf: chunk.num_values / max(1, group.num_rows) for leaf, chunk in chunks.items()}
    # Each bound on the width of a row is tighter than the one before, and dearer to find.
    bounds: dict[int, widths.Widths] = {
        leaf: values[leaf] * chunk.total_uncompressed_size for leaf, chunk in chunks.items()
    }
    if fitting(bounds) == most:
        return Plan(whole, buffer_bytes, most, [most])
    coded = [leaf for leaf, chunk in chunks.items() if widths.is_coded(chunk)]
    options = {"metadata": file.metadata, "pre_buffer": False, "buffer_size": buffer_bytes}
    with pq.ParquetFile(source.path, read_dictionary=coded, **options) as as_codes:
        longest = {leaf: values[leaf] * widths.longest(as_codes, number, leaf) for leaf in chunks}
        bounds.update(longest)
        fair = min(most, _FAIR_ROWS)
        for leaf in sorted(coded, key=longest.__getitem__, reverse=True):
            is_slight = longest[leaf] * len(coded) * fair <= batch_bytes
            if is_slight or fitting(bounds).min() >= fair:
                break
            # A few long values among many short ones must not make every batch short.
            if not widths.has_prefixes(chunks[leaf]):
                measured = widths.measured(as_codes, number, leaf, most, batch_bytes)
                bounds[leaf] = longest[leaf] if measured is None else measured
    return Plan(whole, buffer_bytes, most, np.atleast_1d(fitting(bounds)).tolist())
