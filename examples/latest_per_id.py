"""Keep the latest row of each id: latest_per_id.py INPUT OUTPUT ID_COLUMN TIME_COLUMN"""

import sys

import pyarrow.parquet as pq

import strcol

if len(sys.argv) != 5:
    sys.exit(__doc__)
source, destination, id_column, time_column = sys.argv[1:]
# A row with no time goes last, so it is kept only if its id has no other.
# Of two rows with one time, the earlier in the file wins.
latest = strcol.top_k(pq.read_table(source), 1, time_column, per=id_column, descending=True)
pq.write_table(latest, destination)
