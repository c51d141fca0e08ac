"""Keep the latest row of each id: latest_per_id.py INPUT OUTPUT ID_COLUMN TIME_COLUMN"""

import sys

import pyarrow.parquet as pq

import strcol

if len(sys.argv) != 5:
    sys.exit(__doc__)
source, destination, id_column, time_column = sys.argv[1:]
# A row with no time goes first, so it is kept only if its id has no other.
# The sort is stable: of two rows with one time, the later in the file wins.
history = strcol.sort(pq.read_table(source), [id_column, time_column], nulls_last=False)
pq.write_table(strcol.distinct(history, id_column, keep="last"), destination)
