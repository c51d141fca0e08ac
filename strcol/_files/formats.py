"""Tell a file's format by its suffix and its first bytes, and have that format describe it."""

import codecs
import dataclasses
import re
from pathlib import Path

import pyarrow as pa

from strcol._files import csv, ipc, parquet, reading
from strcol._files.model import CODECS, Dialect, Format, JobError, Source, note

FORMATS: dict[str, Format] = {
    **dict.fromkeys((".parquet", ".parq", ".pq"), "parquet"),
    **dict.fromkeys((".arrow", ".arrows", ".feather", ".ipc"), "arrow"),
    **dict.fromkeys((".csv", ".tsv", ".txt"), "csv"),
}
# Taken for CSV, these would be blamed on their encoding, or misread.
_FOREIGN = {
    **dict.fromkeys((".xz", ".lz4", ".zip", ".7z", ".tar", ".tgz", ".tbz2", ".tzst"), "unpack it"),
    **dict.fromkeys(
        (".xls", ".xlsx", ".ods", ".json", ".jsonl", ".ndjson", ".orc", ".avro"),
        "convert it to CSV or Parquet",
    ),
}
_FOREIGN_MAGIC = {
    b"\xfd7zXZ\0": "xz data; unpack it",
    b'\x04"M\x18': "LZ4 data; unpack it",
    b"PK\x03\x04": "a zip archive or a workbook; unpack it, or save it as CSV",
    b"\xd0\xcf\x11\xe0\xa1\xb1\x1a\xe1": "an Excel workbook or the like; save it as CSV",
}
# Each goes on to a byte that text lacks, since a header may start with PAR1 or ARROW too.
_MAGIC = re.compile(
    rb"(?s)(?P<parquet>PAR1([\0\x15]|\Z))|(?P<arrow>ARROW1(\0|\Z)|\xff{4}(...\0|\Z))"
)
_TEXT = re.compile(rb"[^\0-\x08\x0e-\x1f]{10}")
_FEATHER_V1_MAGIC = b"FEA1"
_JUDGED_BYTES = 1 << 20
_CODEC_MAGIC = re.compile(
    rb"(?P<gzip>\x1f\x8b)|(?P<zstd>\(\xb5/\xfd|P\*M\x18)|(?P<bz2>BZh[1-9](1AY&SY|\x17rE8P))"
)


def suffix_of(path: Path) -> str:
    """The suffix that tells the format, which may stand before a codec's."""
    *_, inner, outer = "", "", *map(str.lower, path.suffixes)
    return inner if outer in CODECS else outer


def describe(path: Path, label: str, dialect: Dialect) -> Source:
    path = path.absolute()
    suffix = suffix_of(path)
    with reading.blaming(label):
        with path.open("rb", buffering=0) as file:
            magic = file.read(10)
        shown = getattr(_MAGIC.match(magic), "lastgroup", None)
        format = FORMATS.get(suffix, shown)
        compression = getattr(_CODEC_MAGIC.match(magic), "lastgroup", None)
        if compression and format not in (None, "csv"):
            raise JobError(
                f"{label}: {compression} is supported only around text; unpack it first, "
                "or call it .csv if that is what it holds"
            )
        if magic.startswith(_FEATHER_V1_MAGIC) and format == "arrow":
            raise JobError(f"{label}: Feather version 1 is not supported; save it as version 2")
        if shown not in (None, format):
            raise JobError(f"{label} is not what its suffix says; rename it to end in .{shown}")
        if format not in (shown, "csv") and _TEXT.fullmatch(magic):
            raise JobError(f"{label} starts as text, not as {format}; if it is CSV, call it .csv")
        if format == "parquet":
            return parquet.describe(path, label)
        if format == "arrow" or (format is None and ipc.reading.is_arrow(path)):
            return ipc.describe(path, label)
        if way_out := _FOREIGN.get(suffix):
            raise JobError(f"{label}: {suffix} files are not supported; {way_out} first")
        if held := next((it for top, it in _FOREIGN_MAGIC.items() if magic.startswith(top)), None):
            raise JobError(f"{label} is not text, but {held}")
        if suffix == ".tsv" and not dialect.delimiter:
            dialect = dataclasses.replace(dialect, delimiter="\t")
        if not dialect.encoding.startswith("utf") and _looks_like_utf8(path, compression):
            note(
                f"{label} looks like UTF-8, but is read as {dialect.encoding}; if it is UTF-8, "
                "leave out --encoding, and convert any input that is not"
            )
        return csv.describe(path, label, compression, dialect)


def _looks_like_utf8(path: Path, compression: str | None) -> bool:
    """Other encodings seldom make valid UTF-8. The top may end in mid-character."""
    with pa.input_stream(path, compression) as file:
        top = file.read(_JUDGED_BYTES)
    try:
        return not codecs.getincrementaldecoder("utf-8")().decode(top).isascii()
    except UnicodeDecodeError:
        return top.startswith(codecs.BOM_UTF8)
