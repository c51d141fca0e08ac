"""The columns that are measured: generated from a fixed seed, or real and shuffled."""

from __future__ import annotations

from collections.abc import Callable
from pathlib import Path

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc
import pyarrow.csv
import pyarrow.parquet as pq
from numpy.typing import NDArray

from bench.harness import Settings, Unavailable

LETTERS = b"abcdefghijklmnopqrstuvwxyz"
DIGITS = b"0123456789"
SHARED_PREFIX = b"warehouse/events/2026/id="  # 25 bytes
URL_TEMPLATE = (
    b"https://www.?.example.com/catalogue/??/products/??????/reviews/session=" + b"?" * 29
)

# Latin, Cyrillic, Arabic and Chinese: the first code point, the letters, and the longest word.
_SCRIPTS = ((0x61, 26, 9), (0x430, 32, 9), (0x627, 20, 6), (0x4E00, 2000, 2))

FEW = "12 values"
RANDOM = "random 4 to 20 bytes"
PREFIXED = "25-byte shared prefix"
SORTED = "already sorted"
NAMES = "names in four scripts"
URLS = "100-byte URLs"
ZIPF = "Zipf"
PHRASES = "long phrases that repeat"
BANK_JOB = "Bank job"
REBUILT_JOB = "Bank job, rebuilt"

# How often each `job` occurs in Bank Marketing (Moro, Rita and Cortez, 2014; CC BY 4.0).
JOB_COUNTS = {
    "admin.": 10_422,
    "blue-collar": 9_254,
    "technician": 6_743,
    "services": 3_969,
    "management": 2_924,
    "retired": 1_720,
    "entrepreneur": 1_456,
    "self-employed": 1_421,
    "housemaid": 1_060,
    "unemployed": 1_014,
    "student": 875,
    "unknown": 330,
}
BANK_ROWS = sum(JOB_COUNTS.values())


def seeded(stream: int = 0) -> np.random.Generator:
    return np.random.default_rng([2026, stream])


def _from_bytes(lengths: NDArray[np.int64], data: NDArray[np.uint8]) -> pa.Array:
    offsets = np.concatenate([[0], np.cumsum(lengths)])
    buffers = [None, pa.py_buffer(offsets), pa.py_buffer(data)]
    return pa.Array.from_buffers(pa.large_string(), len(lengths), buffers).cast(pa.string())


def _from_template(rows: int, template: bytes, alphabet: bytes) -> pa.Array:
    """Copies of `template`, with a random character in place of each question mark."""
    pattern = np.frombuffer(template, np.uint8)
    blanks = pattern == ord("?")
    picks = seeded().integers(len(alphabet), size=(rows, blanks.sum()), dtype=np.uint8)
    grid = np.tile(pattern, (rows, 1))
    grid[:, blanks] = np.frombuffer(alphabet, np.uint8)[picks]
    return _from_bytes(np.full(rows, len(template)), grid.ravel())


def random_letters(rows: int, shortest: int = 4, longest: int = 20) -> pa.Array:
    generator = seeded()
    lengths = generator.integers(shortest, longest + 1, rows)
    data = generator.integers(ord("a"), ord("z") + 1, lengths.sum(), dtype=np.uint8)
    return _from_bytes(lengths, data)


def few_values(rows: int, values: int = 12) -> pa.Array:
    return random_letters(values, 6, 13).take(seeded(1).integers(values, size=rows))


def _skewed(values: pa.Array, rows: int, stream: int, power: float = 1) -> pa.Array:
    """Draws from `values`, the nth of which has a weight of 1 / n ** power."""
    weights = np.arange(1.0, len(values) + 1) ** -power
    return values.take(seeded(stream).choice(len(values), rows, p=weights / weights.sum()))


def zipf(rows: int) -> pa.Array:
    return _skewed(random_letters(100_000), rows, 1)


def names(rows: int) -> pa.Array:
    """A given and a family name, in letters of one to three bytes. Common pairs repeat."""
    generator, parts = seeded(), []
    for number, (first, size, longest) in enumerate(_SCRIPTS):
        lengths = generator.integers(2, longest + 1, 20_000)
        letters = (first + generator.geometric(3 / size, (len(lengths), longest)) % size).tolist()
        words = pa.array(
            "".join(map(chr, row[:n])) for row, n in zip(letters, lengths, strict=True)
        )
        count = len(range(number, rows, len(_SCRIPTS)))
        given, family = _skewed(words[:500], count, 1), _skewed(words, count, 2)
        parts.append(pc.binary_join_element_wise(given, family, " "))
    return shuffled(pa.concat_arrays(parts))


def _phrases(count: int, words: int) -> pa.Array:
    """Common words lead many phrases, so that groups of them share prefixes of varied length."""
    vocabulary = random_letters(2000, 3, 10)
    drawn = [_skewed(vocabulary, count, 3 + place, power=1.5) for place in range(words)]
    return pc.binary_join_element_wise(*drawn, " ")


def repeated_phrases(rows: int) -> pa.Array:
    """About 80 bytes, each phrase in about 10 rows."""
    phrases = _phrases(rows // 10 + 1, 10)
    return phrases.take(seeded(1).integers(len(phrases), size=rows))


def numbered_phrases(rows: int) -> pa.Array:
    phrases = _skewed(_phrases(5000, 4), rows, 1)
    serials = pa.array(seeded(2).permutation(rows)).cast(pa.string())
    return pc.binary_join_element_wise(phrases, serials, " no. ")


def prefixed(rows: int) -> pa.Array:
    return _from_template(rows, SHARED_PREFIX + b"?" * 10, DIGITS)


def uuids(rows: int) -> pa.Array:
    return _from_template(rows, b"????????-????-4???-????-????????????", DIGITS + b"abcdef")


def urls(rows: int) -> pa.Array:
    """100 bytes, in which short stretches that vary alternate with long ones that do not."""
    return _from_template(rows, URL_TEMPLATE, LETTERS)


def shuffled(column: pa.Array) -> pa.Array:
    return column.take(seeded(2).permutation(len(column)))


def bank_job(rows: int = BANK_ROWS) -> pa.Array:
    """The first `rows` of a shuffle of Bank's `job` column, rebuilt from its counts."""
    codes = np.repeat(np.arange(len(JOB_COUNTS)), list(JOB_COUNTS.values()))
    return pa.array(list(JOB_COUNTS)).take(np.resize(seeded().permutation(codes), rows))


def bank_table(rows: int = BANK_ROWS) -> pa.Table:
    """`job`, and generated columns of the Bank table's other types: 10 of text, 10 of numbers."""
    payloads = {}
    for number in range(10):
        generator, words = seeded(3 + number), random_letters(2 + number, 2, 3 + number)
        payloads[f"text {number}"] = words.take(generator.integers(len(words), size=rows))
        numbers = generator.integers(100, size=rows) if number < 5 else generator.random(rows)
        payloads[f"number {number}"] = pa.array(numbers)
    return pa.table({"job": bank_job(rows)} | payloads)


def mixed_table(rows: int) -> pa.Table:
    """Three string columns and three of numbers."""
    generator = seeded(3)
    return pa.table(
        {
            "id": generator.permutation(rows),
            "name": names(rows),
            "category": few_values(rows),
            "amount": generator.integers(100_000, size=rows) / 100,
            "item": numbered_phrases(rows),
            "quantity": generator.integers(100, size=rows, dtype=np.int32),
        }
    )


def in_chunks(table: pa.Table, count: int = 90) -> pa.Table:
    """Each has buffers of its own. pyarrow reads 1M rows of `mixed_table` from CSV as this many."""
    batches = table.to_batches(-(-len(table) // count))
    return pa.Table.from_batches([pa.concat_batches([batch]) for batch in batches])


def with_nulls(table: pa.Table, *, first: int) -> pa.Table:
    """A tenth of each column becomes null, from the column numbered `first` on."""
    generator = seeded(2)
    for number, field in list(enumerate(table.schema))[first:]:
        kept = pa.array(np.arange(len(table)), mask=generator.random(len(table)) < 0.1)
        table = table.set_column(number, field, table.column(number).take(kept))
    return table


GENERATED: dict[str, Callable[[int], pa.Array]] = {
    FEW: few_values,
    ZIPF: zipf,
    RANDOM: random_letters,
    PREFIXED: prefixed,
    "UUIDs": uuids,
    URLS: urls,
    NAMES: names,
    PHRASES: repeated_phrases,
    "phrases with serial numbers": numbered_phrases,
    SORTED: lambda rows: random_letters(rows).sort(),
}


def all_equal(rows: int) -> pa.Array:
    return pa.repeat("the same twenty byte", rows)


def long_prefix(rows: int) -> pa.Array:
    return _from_template(rows, b"p" * 10_000 + b"?" * 8, LETTERS)


def nested_prefixes(rows: int) -> pa.Array:
    lengths = seeded().permutation(rows) + 1
    return _from_bytes(lengths, np.full(lengths.sum(), ord("a"), np.uint8))


def one_giant(rows: int) -> pa.Array:
    """Short strings, and one that has a thousand bytes for each of them."""
    return shuffled(pa.concat_arrays([random_letters(rows - 1), pa.array(["m" * 1000 * rows])]))


# Each name's file and column.
REAL = {
    BANK_JOB: ("bank-additional-full.csv", "job"),
    "English words": ("words.parquet", "word"),
    "city names": ("cities.parquet", "name"),
    "city time zones": ("cities.parquet", "timezone"),
    "MDN feature ids": ("mdn_features.parquet", "feature_id"),
    "MDN URLs": ("mdn_features.parquet", "url"),
}


def real_table(name: str, settings: Settings) -> pa.Table:
    """The whole table that holds a real column, shuffled: several are stored nearly sorted."""
    table = _read(settings.data / REAL[name][0])
    return table.take(seeded().permutation(len(table))[: settings.scaled(len(table))])


def real(name: str, settings: Settings) -> pa.Array:
    return real_table(name, settings)[REAL[name][1]].combine_chunks()


def _read(path: Path) -> pa.Table:
    if not path.exists():
        raise Unavailable(f"{path.name} is absent; point STRCOL_DATA at the public data sets")
    if path.suffix == ".parquet":
        return pq.read_table(path)
    return pyarrow.csv.read_csv(path, parse_options=pyarrow.csv.ParseOptions(delimiter=";"))
