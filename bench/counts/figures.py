"""The name of each counted figure, and the most that it may be, if it has a target."""

FRAME_WAITS = "cuDF `tsort` of Bank's 21 columns, with or without nulls: our read-backs"
FRAME_LAUNCHES = "The same: our launches"
FRAME_GATHERS = "The same: libcudf gathers"
FRAME_HOST = "The same, on 9,000 rows: host time over `sort_values`'"
SORT_HOST = "`StringColumn.sort` of 9,000 rows: host time over that of version 0.1.0"
TAKE_HOST = "`StringColumn.take` of 1,125: host time over that of version 0.1.0"
BANK_INSTRUCTIONS = "Sort of 40,000 Bank `job`, bytes copied: instructions a row"
BANK_LINES = "The same: cache lines a row"
BANK_LAUNCHES = "The same: launches"
LONG_INSTRUCTIONS = "Sort of 40,000 rows of 28 to 56 random bytes: instructions a row"
BANK_COPY = "Copy of Bank `job`: instructions a row"
URL_COPY = "Copy of 100-byte URLs: instructions a byte"
LONG_COPY = "The same, if one row has 1,000 bytes"
FEW_WAITS = "Adaptive `strcol.sort` of a cuDF Series, 600,000 rows of 12 values: read-backs"
RANDOM_WAITS = "The same, of random strings"

AT_MOST: dict[str, float | None] = {
    FRAME_WAITS: 2,
    FRAME_LAUNCHES: 12,
    FRAME_GATHERS: 1,
    FRAME_HOST: 1.3,
    SORT_HOST: 0.55,
    TAKE_HOST: 0.55,
    BANK_INSTRUCTIONS: 12_000,
    BANK_LINES: 60,
    BANK_LAUNCHES: 8,
    LONG_INSTRUCTIONS: 40_000,
    BANK_COPY: 330,
    URL_COPY: 20,
    LONG_COPY: None,
    FEW_WAITS: 8,
    RANDOM_WAITS: 12,
}
