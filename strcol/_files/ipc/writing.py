"""Write Arrow IPC in either form, with the inputs' schema, metadata and codec."""

from collections.abc import Iterator
from typing import BinaryIO

import pyarrow as pa

from strcol._files import schemas
from strcol._files.ipc import slices
from strcol._files.metadata import geo
from strcol._files.model import FileJob, JobError


def write(job: FileJob, schema: pa.Schema, tables: Iterator[pa.Table], file: BinaryIO) -> None:
    # Only categories inside a list or a struct can still grow from one batch to the next.
    options = pa.ipc.IpcWriteOptions(
        compression=job.output.compression,
        unify_dictionaries=True,
        emit_dictionary_deltas=job.output.is_arrow_file,
    )
    stored = schemas.renamed(geo.tagged(schema, geo.geometries(job)), job.restored_names)
    new = pa.ipc.new_stream if job.output.is_stream else pa.ipc.new_file
    with new(file, stored, options=options) as writer:
        for table in filter(len, tables):
            columns = list(map(slices.without_unused_bytes, table.columns))
            try:
                writer.write_table(pa.Table.from_arrays(columns, schema=stored))
            except pa.ArrowInvalid as error:
                if "Dictionary replacement" not in str(error):
                    raise
                raise JobError(
                    "categories inside a list or a struct differ between batches, which an Arrow "
                    "file cannot hold; write Parquet or .arrows"
                ) from None
