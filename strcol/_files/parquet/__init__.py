"""Parquet files."""

from strcol._files.parquet.reading import describe, stream
from strcol._files.parquet.writing import write

__all__ = ["describe", "stream", "write"]
