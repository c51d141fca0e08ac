"""Every size threshold. None of them can change an answer.

*Measured* values come from the CPU described in docs/benchmarks.md. *Estimated* values have not
been timed on a GPU; `python -m bench --device cuda` prints their crossovers.
"""

# Fixed by the public contract: the longest key that the static sort and the automatic route take.
STATIC_MAX_BYTES = 56

# --- Every device ---------------------------------------------------------------------------------

# Measured: below this, sampling costs more than a dictionary saves.
DICTIONARY_MIN_ROWS = 4096
# Measured: a sample of this many rows takes about 0.1 ms.
SAMPLE_ROWS = 1024
# Measured: a sample with a greater share of distinct values means that a dictionary would lose.
FEW_VALUES_SHARE = 0.7
# Measured: rows still tied after this many rounds shed too few a round, so they are compared.
MAX_ROUNDS = 12

# --- CPU ------------------------------------------------------------------------------------------

# Measured: waking a thread costs about as much as the cheapest kernel does on this many rows.
CPU_ROWS_PER_THREAD = 16_384
# Measured: up to here, comparing the rows of a tie beats another round.
CPU_SMALL_TIE_ROWS = 24
# Measured: from here, NumPy's vector sort repays the cost of a call from Python.
CPU_VECTOR_SORT_ROWS = 512
# Measured: a larger hash table misses the cache, and sorting the bytes is quicker.
CPU_DICTIONARY_VALUES = 1 << 17
# Estimated: an eager CPU call on fewer rows stays on plain torch, and so avoids numba's start-up.
CPU_NUMBA_MIN_ROWS = 4096

# --- GPU ------------------------------------------------------------------------------------------

# Estimated: rows in one tile of the small sort.
GPU_TILE_ROWS = 1024
# Estimated: the tile sort's work grows with rows * tiles, so device-wide sorts take over here.
GPU_TILE_SORT_MAX_ROWS = 65_536
# Estimated: from here, the passes that the adaptive sort saves repay its read-backs.
GPU_ADAPTIVE_MIN_ROWS = 524_288
# Estimated: up to here, merging the rows of a tie beats another device-wide sort.
GPU_SMALL_TIE_ROWS = 32
# Estimated: keeps the hash table within the L2 cache, and ranks within int16.
GPU_DICTIONARY_VALUES = 1 << 14
