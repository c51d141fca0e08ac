"""Parquet's legacy timestamps, whose range and precision no one Arrow type has."""

import functools
import io
from collections.abc import Iterator
from pathlib import Path

import numpy as np
import pyarrow as pa
import pyarrow.parquet as pq
from numpy.typing import NDArray

from strcol._files import schemas
from strcol._interop.arrow import buffers

_MAX_MILLISECONDS = np.iinfo(np.int64).max // 10**6  # that can be counted in nanoseconds
_BATCH_ROWS = 1 << 16


def fits_nanoseconds(path: Path, leaf: str) -> bool:
    """Whether no date needs more range, as 9999-12-31 does: pyarrow would wrap it around."""
    return all(np.all(np.abs(ms) < _MAX_MILLISECONDS) for ms in _counts(path, leaf, "ms"))


def fits_microseconds(path: Path, leaf: str) -> bool:
    """Whether microseconds neither wrap around nor drop digits. Nanoseconds wrap as NumPy does."""
    readings = zip(*(_counts(path, leaf, unit) for unit in ("ms", "us", "ns")), strict=True)
    return all(np.all((us // 1000 == ms) & (us * 1000 == ns)) for ms, us, ns in readings)


@functools.cache
def is_writable() -> bool:
    """Old versions of pyarrow give dates before 1970 a negative time of day."""
    stamps = buffers.from_numpy(np.array([-1])).view(pa.timestamp("us"))
    file = io.BytesIO()
    pq.write_table(
        pa.Table.from_arrays([stamps], ["t"]), file, use_deprecated_int96_timestamps=True
    )
    return pq.ParquetFile(file, coerce_int96_timestamp_unit="us").read()[0].chunk(0).equals(stamps)


def _counts(path: Path, leaf: str, unit: str) -> Iterator[NDArray[np.int64]]:
    with pq.ParquetFile(path, coerce_int96_timestamp_unit=unit) as file:
        for batch in file.iter_batches(_BATCH_ROWS, columns=[leaf]):
            arrays = (array for column in batch.columns for array in schemas.values_in(column))
            stamps = [a.drop_null() for a in arrays if pa.types.is_timestamp(a.type)]
            yield np.concatenate([buffers.values_of(array, np.int64) for array in stamps])
