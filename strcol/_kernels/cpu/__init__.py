"""The sort on the CPU, for both engines: only their `interface.Kernels` differ.

presorted    input that is in order already, or nearly
grouping     which rows are equal, as `classes`
first_equals for each row, the first that equals it: by hashes, or by a sort
ordering     the order on any number of keys: each sorts only the rows that still tie
encoding     few values, as a dictionary
refining     one key: large ties are split, and the rest finished in batches that fit the cache
splitting    a large tie, divided by one word
words        a key's values, as words
searching    where values belong among sorted rows
comparing    neighbours, or rows and a pivot, with Arrow's comparisons
cells        strings as fixed-width cells, which NumPy can hash and compare
vectorized   the kernels in plain NumPy; those in numba are in `../numba`
"""
