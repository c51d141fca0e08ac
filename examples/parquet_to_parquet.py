"""Sort a Parquet file that fits in memory: parquet_to_parquet.py INPUT OUTPUT KEY..."""

import sys

import pyarrow.parquet as pq

import strcol

if len(sys.argv) < 3:
    sys.exit(__doc__)
source, destination, *keys = sys.argv[1:]
pq.write_table(strcol.sort(pq.read_table(source), keys), destination)
