"""Sort a folder of Parquet files on Dask: larger_than_memory.py INPUT OUTPUT KEY..."""

import sys
from pathlib import Path

import dask.dataframe as dd
from distributed import Client

import strcol


def main(source: str, destination: str, *keys: str) -> None:
    Path(destination).mkdir()  # In an old folder, Dask would leave old parts among the new.
    with Client(
        n_workers=2,
        threads_per_worker=1,
        memory_limit="2GB",  # each; past it, a worker spills to disk
        host="127.0.0.1",
        dashboard_address="127.0.0.1:0",
    ):
        result = strcol.sort(dd.read_parquet(source, blocksize="32MB"), list(keys))
        # Padded numbers make the order of the names the order of the rows.
        result.to_parquet(
            destination,
            write_index=result.index.name is not None,
            name_function="{:06}.parquet".format,
        )


if __name__ == "__main__":  # Each worker process imports this file.
    main(*sys.argv[1:])
