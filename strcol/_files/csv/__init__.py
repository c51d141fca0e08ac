"""Delimited text, without loss: nothing is inferred, and `""` is not null."""

from strcol._files.csv.header import describe
from strcol._files.csv.reading import stream
from strcol._files.csv.writing import write

__all__ = ["describe", "stream", "write"]
