"""String data for the kernels' tests: awkward values, in awkward layouts."""

import random

import numpy as np
import pyarrow as pa
from hypothesis import strategies as st

from strcol._core.order import Order

ORDERS = [
    Order(descending, nulls_last) for descending in (False, True) for nulls_last in (True, False)
]
orders = st.sampled_from(ORDERS)

_PIECES = [b"\0", b"\1", b"a", b"b", b"\x7f", b"\x80", b"\xff", "é".encode(), b"aaaaaaa", b"\0" * 8]


def values(max_bytes):
    """Bytes that often share prefixes, and differ only in length or at a word's edge."""
    stem = st.sampled_from([b"", b"", b"p" * 7, b"\xff" * max_bytes, b"p" * max(0, max_bytes - 2)])
    tail = st.lists(st.sampled_from(_PIECES), max_size=4).map(b"".join)
    return st.builds(lambda a, b: (a + b)[:max_bytes], stem, tail)


def build(rows, *, large=False, skip=0, junk=b"zz"):
    """A binary array of `rows` that is a slice from row `skip`, with `junk` under its nulls."""
    stored = [b"before"] * skip + list(rows) + [b"after"] * (skip > 0)
    cells = [junk if value is None else value for value in stored]
    offsets = np.cumsum([0, *map(len, cells)]).astype(np.int64 if large else np.int32)
    valid = np.packbits(np.array([v is not None for v in stored], bool), bitorder="little")
    parts = [valid if None in stored else None, offsets, b"".join(cells)]
    buffers = [None if part is None else pa.py_buffer(part) for part in parts]
    whole = pa.Array.from_buffers(pa.large_binary() if large else pa.binary(), len(stored), buffers)
    return whole.slice(skip, len(rows))


@st.composite
def arrays(draw, bounds=(0, 1, 3, 7, 8, 9, 13, 15, 16, 24, 55, 56), min_rows=0, max_rows=40):
    value = values(draw(st.sampled_from(bounds)))
    value = st.one_of(value, value, st.none()) if draw(st.booleans()) else value
    return build(
        draw(st.lists(value, min_size=min_rows, max_size=max_rows)),
        large=draw(st.booleans()),
        skip=draw(st.sampled_from([0, 0, 3, 8, 13])),
        junk=draw(st.sampled_from([b"", b"zz", b"\xff" * 70])),
    )


def _random(rng, low, high, alphabet=bytes(range(256))):
    return bytes(rng.choices(alphabet, k=rng.randint(low, high)))


# Each kind of data steers the adaptive sort down a different path.
KINDS = {
    "few": lambda rng, row, rows: b"value-%d" % rng.randrange(12) * rng.randrange(4),
    "skewed": lambda rng, row, rows: b"%d" % int(rng.paretovariate(0.3)),
    "any bytes": lambda rng, row, rows: _random(rng, 0, 20),
    "two letters": lambda rng, row, rows: _random(rng, 0, 40, b"ab"),
    "shared prefix": lambda rng, row, rows: (
        b"https://example.org/a/long/path/" * 3 + _random(rng, 3, 9, b"0123456789")
    ),
    "hierarchy": lambda rng, row, rows: b"/".join(
        b"%d-segment" % rng.randrange(7) for _ in range(rng.randint(1, 6))
    ),
    "alike but for the middle": lambda rng, row, rows: (
        b"x" * 300 + b"%02d" % rng.randrange(20) + b"y" * 9
    ),
    "trailing zeros": lambda rng, row, rows: b"a" + bytes(rng.randrange(120)),
    "prefix chain": lambda rng, row, rows: b"x" * rng.randrange(min(rows, 400)),
    "all equal": lambda rng, row, rows: b"the same",
    "sorted": lambda rng, row, rows: b"%09d" % (row // 3),
    "sorted but for the last": lambda rng, row, rows: b"%09d" % ((row + 1) % rows),
}


def generate(kind, rows, nulls=0.0):
    rng = random.Random(f"{kind} {rows}")
    return [None if rng.random() < nulls else KINDS[kind](rng, row, rows) for row in range(rows)]
