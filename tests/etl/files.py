"""Read a file that the command wrote, in the format that its suffix names."""

from pathlib import Path

import pyarrow as pa
import pyarrow.parquet as pq


def read(path):
    path = Path(path)
    if path.suffix == ".parquet":
        return pq.ParquetFile(path).read()
    opened = pa.ipc.open_stream if path.suffix == ".arrows" else pa.ipc.open_file
    return opened(path.read_bytes()).read_all()
