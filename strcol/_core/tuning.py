"""The thresholds that choose between algorithms. None of them can change an answer.

*Measured* values were compared with others on the machines in docs/benchmarks.md; *estimated* ones
were not. `python -m bench --device cuda` prints the crossover for each that is named `GPU_`.
"""

# Fixed by the public contract: the longest key that the static sort and the automatic route take.
STATIC_MAX_BYTES = 56

# --- Every device ---------------------------------------------------------------------------------

# Estimated: below this, sampling costs more than a dictionary saves.
DICTIONARY_MIN_ROWS = 4096
# Estimated: 16,384 values give this many rows about 30 repeats, which is enough to count them by.
SAMPLE_ROWS = 1024
# Estimated: a sample with no greater share of distinct values is worth a dictionary.
FEW_VALUES_SHARE = 0.5
# Estimated: a dictionary is worth building only if each value stands in this many rows.
ROWS_PER_VALUE = 16
# Measured: at 3 equal rows for each, breaking a key's ties took 1.5 times a sort of all rows; at
# none, 0.8 times. The point between them is estimated.
EQUALS_PER_ROW = 0.5
# Estimated: after this many such keys, most rows no longer tie.
MAX_LEADING_KEYS = 3
# Estimated: ties that last this many rounds are shrinking too slowly. The CPU then compares their
# rows, and a GPU draws its pivots at random.
MAX_ROUNDS = 12
# Estimated: most unsorted input has a pair out of order within this many rows.
FIRST_BLOCK_ROWS = 256
# Estimated: neighbours are compared in blocks of at most this many rows, to bound memory.
MAX_BLOCK_ROWS = 1 << 23
# Estimated: with fewer rows for each one wanted, top_k sorts them all.
TOP_K_ROWS_PER_RESULT = 8
# Estimated: with this many rows for each value sought, reading a sample of them first saves time.
NARROWED_ROWS_PER_SOUGHT = 1024
# Estimated: the same for Python's objects, collations, views and categories. From here, at most a
# quarter of the rows are converted.
CONVERTED_ROWS_PER_SOUGHT = 64
# Measured: the takes of such a search merge the chunks' dictionaries, and each value in those cost
# what decoding this many rows did.
DECODED_ROWS_PER_MERGED_VALUE = 32

# --- CPU ------------------------------------------------------------------------------------------

# Measured: a second thread slowed a search for equal rows among 120,000, and sped up one among 1M.
# It sped up most sorts and takes of 70,000, so those count each row twice.
CPU_ROWS_PER_THREAD = 65_536
# Measured: packing sparse flags to find them gained little on 10,000, and up to 3 times on 100,000.
CPU_PACKED_FLAGS = 32_768
# Measured: two numba threads were slower than one on 14,000 strings, and mostly quicker on 20,000.
CPU_TIED_ROWS_PER_THREAD = 8192
# Measured: batches of 8,192 to 49,152 tied rows were within a tenth of each other.
CPU_BATCH_ROWS = 49_152
# Measured: a tie of more rows is split first. Half as many was slower on phrases and URLs.
CPU_LARGE_TIE_ROWS = 131_072
# Estimated: the temporary arrays of a pass over this many rows stay in the cache.
CPU_BLOCK_ROWS = 32_768
# Measured: samples of 1,024 took names, of which nearly half were distinct, for few values.
CPU_SAMPLE_ROWS = 16_384
# Estimated: from here, looking for input that is sorted, or in runs, costs under 5% of a sort.
CPU_SORTED_CHECK_ROWS = 32_768
# Measured on 1M rows: merging an eighth of them into a sorted start took 0.5 to 1.3 of a sort's
# time, and a quarter 0.75 to 1.9.
CPU_APPENDED_SHARE = 1 / 6
# Estimated: with this many rows in order for each that is not, those are quicker to merge in.
CPU_ROWS_PER_STRAY = 128
# Measured on 1M numbers: merging 4 stretches that overlap took 0.7 of a sort's time, and 8 as long.
CPU_MERGED_STRETCHES = 4
# Measured: where they do not overlap, merging stretches of this many rows took 0.4 of that time.
CPU_ROWS_PER_STRETCH = 1000
# Estimated: from runs of this many equal rows, comparing neighbours is quicker than a dictionary.
CPU_RUN_ROWS = 6
# Estimated: with a greater share of nulls, copying the other rows is quicker than hashing them all.
# Measured: to sort numbers, it was quicker at 0.3, and slower at 0.1.
CPU_SKIPPED_NULLS_SHARE = 0.25
# Measured: to sort strings, it took 0.4 to 1.4 times as long at 0.75, and 0.2 to 1.1 at 0.9.
CPU_SKIPPED_NULL_STRINGS_SHARE = 0.85
# Measured: unpacking a whole mask was level with reading one bit in eight of it, and took a third
# of the time of reading every bit.
CPU_UNPACKED_BITS_PER_ROW = 8
# Estimated: rows that agree on this many keys mostly agree on the rest, so only these are hashed.
CPU_HASHED_KEYS = 8
# Estimated: on fewer rows of several columns, a call to Arrow costs less than one to numba.
CPU_GATHERED_ROWS = 4096
# Measured: with its numbers gathered by numba, a table of 70,000 rows sorted in 0.95 to 1.02 of the
# time, and one of 5M mostly in 0.83 to 0.94. Numbers with nulls gained nothing at that size.
CPU_GATHERED_NUMBERS = 65_536
# Estimated: checking the offsets of one taken row costs what those of this many in a sweep do.
CPU_CHECKED_ROWS_PER_INDEX = 128
# Measured: the native top_k was twice as quick with a screen on 40,000 rows, and level on 400,000.
CPU_UNSCREENED_ROWS = 1 << 18
# Measured: on 2M rows, a dictionary of 67,000 values made a sort 1.4 to 2.5 times as quick.
# One of 200,000 was slower on some columns.
CPU_FEW_VALUES = 100_000
# Measured on up to 1M rows: at ten rows for each value, a dictionary made the default sort take 0.4
# to 1.1 times as long, and the native one up to 1.4. At three, it slowed both from 400,000 rows.
ARROW_ROWS_PER_VALUE = 8
# Measured: a sample is even if it has at most this many equal pairs for each value that occurs
# twice. With no such test, skewed names took 1.5 times as long.
CPU_EVEN_PAIRS = 2
# Measured: without a dictionary, the native sort of 2 to 300 values was quicker in every case on
# 10,000 rows, in most on 20,000, and in few on 32,000.
CPU_RADIX_ONLY_ROWS = 24_576
# Estimated: the native dictionary gives up here, which leaves room for a sample that misleads.
CPU_DICTIONARY_VALUES = 1 << 17
# Estimated: a CPU StringColumn copies or sorts fewer bytes without numba, and avoids its start-up.
CPU_NUMBA_MIN_BYTES = 1 << 18
# Estimated: a smaller StringColumn is sent to another process as bytes, not in shared memory.
CPU_SHARED_MIN_BYTES = 1 << 21
# Estimated: up to this capacity, a saved StringColumn keeps padding that its rows could not fill.
KEPT_CAPACITY_BYTES = 1 << 21
# Measured: sorting a StringColumn as a Python list beat Arrow on 128 rows, and lost on 256.
CPU_PYTHON_SORT_ROWS = 128
# Estimated: bisecting for one value costs what sorting this many rows does.
CPU_ROWS_PER_BISECTION = 128
# Estimated: for fewer numbers, the calls of each step cost more than NumPy's mispredictions.
CPU_STEPPED_VALUES = 1024
# Measured on sorted floats, even and in bursts: one in 8 took as long, or up to 1.8 times.
CPU_VALUES_PER_LANDMARK = 32
# Measured: Arrow hashed about this many words in the time of one call to a Vocabulary's trie, and
# this many more for each row.
CPU_HASHED_WORDS = 12_000
CPU_HASHED_WORDS_PER_ROW = 6

# --- GPU ------------------------------------------------------------------------------------------

# Measured: rows or words for one Triton program. From 128 to 512, sorts were level.
GPU_BLOCK = 256
# Measured: rows in one tile of the small sort. This and the block are powers of two.
GPU_TILE_ROWS = 1024
# Measured: tiles merged in one launch. More ways mean fewer launches, but more searches a row.
GPU_MERGE_WAYS = 8
# Measured: up to this bound rows are copied whole; past it, one long row would stall its block.
GPU_ROW_COPY_MAX_BYTES = 256
# Measured: rows that are longer than this on average are copied by 16 lanes each, not 8.
GPU_WIDE_COPY_MIN_BYTES = 64
# Measured: up to here, a second launch costs more than each program's measuring all the rows.
GPU_ONE_LAUNCH_ROWS = 16_384
# Measured: past this, the radix sort in `torch.sort` is the quicker on rows that share a prefix.
GPU_TILE_SORT_MAX_ROWS = 262_144
# Measured: from this many key words in all, the passes that the adaptive sort saves repay its
# read-backs. Rows that share a prefix gain sooner, and names later.
GPU_ADAPTIVE_MIN_WORDS = 1 << 23
# Measured: ties of up to this many rows are ranked by counting. From 32 to 512, sorts were level.
GPU_SMALL_TIE_ROWS = 256
# Measured: on fewer rows, the launches for a dictionary cost more than the rounds that it saves.
GPU_DICTIONARY_MIN_ROWS = 3 << 20
# Measured: the most values, and sampled rows. The hash table still fits the L2 cache.
GPU_DICTIONARY_VALUES = 1 << 18
# Measured: a copy to or from the host through pinned memory was level at a quarter of this.
STAGED_MIN_BYTES = 1 << 20
# Measured: pieces of 2 and 8 MiB took up to twice as long.
STAGE_BYTES = 32 << 20

# --- Arrow ----------------------------------------------------------------------------------------

# Estimated: from this many rows a column, a table's columns are worth taking on several threads.
ARROW_THREADED_TAKE_ROWS = 16_384
# Estimated: joining this many rows costs what finding the chunk of one index does.
ARROW_JOINED_ROWS_PER_INDEX = 16
# Estimated: joining this many rows costs what one more call from Python does.
ARROW_JOINED_ROWS_PER_CHUNK = 4096
# Estimated: the size of such a row. A wider one counts as several.
ARROW_JOINED_ROW_BYTES = 32
# Measured: slicing this many rows from a column costs what a take from one of its chunks does.
ARROW_SLICES_PER_CHUNK = 4
# Estimated: each slice walks the chunks before it, so no more rows than this are sliced.
ARROW_SLICED_ROWS = 256
# Measured: ties of fewer rows, on average, are compared. At 32, repeated phrases took 7% longer.
ARROW_COMPARED_TIE_ROWS = 128
# Measured: two threads were level with one in comparing 5,000 strings, and quicker on 10,000.
ARROW_COMPARED_ROWS_PER_THREAD = 4096
# Measured: to find equal strings, Arrow's dictionary took 0.2 to 1.1 times as long as a sample and
# our own hashing on 5,000 to 60,000 rows. On 120,000 with many values, it took up to 1.5 times.
ARROW_ENCODED_ROWS = 65_536
# Measured: it copies every byte. Distinct rows of 200 bytes took up to 1.2 times as long, and of
# 2,000 up to 6 times.
ARROW_ENCODED_BYTES = 192
# Estimated: a sample of one row in this many shows the ties that are too large to compare.
ARROW_PROBE_STRIDE = 64
# Measured: ties are sorted by enough words to tell this share of the sample's values apart.
# At 0.75, names took up to 1.3 times as long.
ARROW_TOLD_APART_SHARE = 0.9
# Measured: on 60,000 rows, more words that differ were slower to sort by than to compare. On 2M, a
# limit of three took up to 15% longer. Against two threads that compare, half as many was best.
ARROW_SORTED_WORDS = 5
# Estimated: from this many scattered rows, a take of strings goes through views, on threads.
ARROW_VIEWED_ROWS = 65_536
# Measured: but not if the column fits the cache. Views took up to 3 times as long on 1 to 8 MB, and
# were level at 20.
ARROW_CACHED_BYTES = 16 << 20
# Estimated: spelling out this many views costs what listing one more buffer of theirs does.
ARROW_ROWS_PER_VIEWED_BUFFER = 64
# Measured: rows that lie 40 apart were quicker to take directly, and 150 apart through views.
ARROW_SCATTERED_STRIDE = 48
# Measured: taking only the values was level with Arrow's take at half nulls, and quicker from here.
# On numbers that are nearly all null, Arrow's take is the quicker.
ARROW_SPARSE_SHARE = 0.7
# Estimated: on fewer rows, the several calls of a take without the mask cost more than they save.
ARROW_UNMASKED_TAKE_ROWS = 16_384
# Measured: on numbers it took up to 1.7 times as long as Arrow's own in a table of 50,000 rows, and
# 0.3 to 0.5 times to shuffle one of 1M. On strings that fit the cache it was mostly slower.
ARROW_MASKED_ROWS = 100_000
# Measured: on rows that lie close together, it was level at 0.05 nulls, and quicker at 0.2.
ARROW_RARE_NULLS_SHARE = 0.1
# Measured: looking up codes without their mask was slower at 0.001 nulls, and quicker at 0.02.
ARROW_RARE_NULL_CODES_SHARE = 0.01
# Estimated: a run of one value is copied in blocks of this many rows, which stay in the cache.
ARROW_REPEATED_ROWS = 2048
# Measured: lists of numbers are copied as strings if more elements than this are taken for each row
# of the column. On 1M rows, that took 1.1 to 1.4 times as long at 1, and half as long at 8.
ARROW_ELEMENTS_PER_LIST = 2
# Estimated: any allocator lends this much unused, so Arrow's take may guess too high up to here.
ARROW_CLAIMED_BYTES = 1 << 30
# Measured: where the kept rows run to 16, a filter took 0.45 to 0.8 of a take's time. At 7 it took
# half as long on strings, but up to four times as long on narrow numbers.
ARROW_FILTERED_RUN_ROWS = 10
# Estimated: so a filter serves if no greater share is dropped or, of a lone column, kept.
ARROW_FILTERED_SHARE = 0.1
# Measured: filtering chunks as a table took 1.3 times as long as by column where each kept 500
# scattered rows, and 0.7 times where each kept 1,100.
ARROW_KEPT_CHUNK_ROWS = 1024
# Measured: with strings, it took 0.8 times as long at half the rows kept, and up to 1.4 at 0.85.
ARROW_KEPT_TOGETHER_SHARE = 0.67
# Measured: nested columns are filtered a chunk at a time if this much is kept of each chunk's
# leaves. At 300 kB that took 1.6 times as long as joining them, and at 5 MB half as long.
ARROW_KEPT_CHUNK_BYTES = 1 << 21
# Estimated: up to this many rows, pandas takes its own strings, since threads would gain nothing.
PANDAS_TAKE_ROWS = 65_536
# Estimated: taking one more column by itself costs what joining this many rows of strings does, and
# this many more for each row that is taken.
PANDAS_JOINED_ROWS = 65_536
PANDAS_JOINED_ROWS_PER_INDEX = 32
# Measured: with half the columns in chunks, filtering by the mask took 0.3 to 0.8 times as long as
# by positions; with a tenth, up to 1.3 times. The point between them is estimated.
PANDAS_CHUNKED_SHARE = 0.3
# Estimated: more columns of numbers stay in pandas' blocks, since it slows on a frame of many.
PANDAS_SEPARATE_COLUMNS = 32
# Estimated: from here, top_k looks at first bytes before it compares strings.
ARROW_SCREEN_MIN_ROWS = 8192
# Estimated: copying a greater share of the rows costs more than comparing them all in place.
ARROW_SCREEN_SHARE = 0.35
# Measured: a heap was the quicker on 10,000 rows, and a sampled pivot on 40,000.
ARROW_HEAP_MAX_ROWS = 16_384
