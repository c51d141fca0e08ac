"""Sort a folder of Parquet files on every GPU of a machine: gpu_cluster.py INPUT OUTPUT KEY...

This script has not been run on a GPU. It needs dask-cuda and dask-cudf.
"""

import sys
from pathlib import Path

import dask_cudf
from dask_cuda import LocalCUDACluster
from distributed import Client

import strcol


def main(source: str, destination: str, *keys: str) -> None:
    Path(destination).mkdir()  # In an old folder, Dask would leave old parts among the new.
    with (
        LocalCUDACluster(host="127.0.0.1", dashboard_address="127.0.0.1:0") as cluster,
        Client(cluster),
    ):
        result = strcol.sort(dask_cudf.read_parquet(source), list(keys))
        result.to_parquet(
            destination,
            write_index=result.index.name is not None,
            name_function="{:06}.parquet".format,
        )


if __name__ == "__main__":  # Each worker process imports this file.
    main(*sys.argv[1:])
