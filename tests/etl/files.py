"""Write inputs, and read what the command wrote, in the format that a suffix names."""

from pathlib import Path

import pandas as pd
import pyarrow as pa
import pyarrow.parquet as pq

DAYS = "id,day\na,02.01.2024\nb,31.12.2023\nc,\nd,1.2.2023\n"


def ids(text):
    return "".join(line[0] for line in text.splitlines()[1:])


def numbers_in(text):
    return [int(line) for line in text.splitlines()[1:]]


def read(path):
    path = Path(path)
    if path.suffix == ".parquet":
        return pq.ParquetFile(path).read()
    opened = pa.ipc.open_stream if path.suffix == ".arrows" else pa.ipc.open_file
    return opened(path.read_bytes()).read_all()


def write_arrow(table, name, **options):
    with pa.ipc.new_file(name, table.schema, options=pa.ipc.IpcWriteOptions(**options)) as file:
        file.write_table(table)


def read_frame(name):
    if name.endswith(".parquet"):
        return pd.read_parquet(name)
    return read(name).to_pandas()


def write_damaged(table, name, group_rows, *, group, column):
    """Parquet in which one column of one row group fails its checksum."""
    pq.write_table(table, name, group_rows, write_page_checksum=True, use_dictionary=False)
    chunk = pq.read_metadata(name).row_group(group).column(column)
    data = bytearray(Path(name).read_bytes())
    data[chunk.data_page_offset + chunk.total_compressed_size - 1] ^= 1
    Path(name).write_bytes(data)
