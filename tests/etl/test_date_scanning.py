"""The quick reader of dates takes the usual spellings, and nothing that the slow one would not."""

import datetime

import pyarrow as pa
import pytest
from hypothesis import given
from hypothesis import strategies as st

from strcol._cli import dates
from strcol._cli.date_scanning import scan

EPOCH = datetime.datetime(1970, 1, 1, tzinfo=datetime.UTC)
FORMATS = st.sampled_from(
    [
        "%Y-%m-%dT%H:%M:%S.%f%z",
        "%Y-%m-%d %H:%M:%S,%f",
        "%d/%b/%Y:%H:%M:%S %z",
        "%a %b %d %H:%M:%S %z %Y",
        "%A, %B %d, %y",
        "%m/%d/%Y %I:%M %p",
        "%Y%m%d%H%M%S",
        "%Y年%m月",
        "%H:%M",
    ]
)
ZONES = st.integers(-1439, 1439).map(lambda it: datetime.timezone(datetime.timedelta(minutes=it)))
MOMENTS = st.datetimes(datetime.datetime(1000, 1, 1), timezones=ZONES)


def nanoseconds(moment, rest=0):
    since = moment.replace(tzinfo=moment.tzinfo or datetime.UTC) - EPOCH
    return since // datetime.timedelta(microseconds=1) * 1000 + rest


def scanned(texts, format):
    stamps, is_read = scan(pa.array(["9", *texts, "9"])[1:-1], format)
    found = [seconds * 10**9 + part for seconds, part in stamps.T.tolist()]
    return [stamp if read else None for stamp, read in zip(found, is_read, strict=True)]


@given(st.lists(MOMENTS, max_size=8), FORMATS)
def test_what_python_writes_is_read_as_python_reads_it(moments, format):
    texts = [moment.strftime(format) for moment in moments]
    expected = [nanoseconds(datetime.datetime.strptime(text, format)) for text in texts]
    assert scanned(texts, format) == expected


@given(MOMENTS, FORMATS)
def test_a_slip_of_one_character_is_left_or_read_as_the_slow_reader_does(moment, format):
    text = moment.strftime(format)
    slips = [
        text[:place] + new + text[place + cut :]
        for place in range(len(text) + 1)
        for new in ["", *"01239 :.+-ZzAé"]
        for cut in (0, 1)
    ]
    for slip, stamp in zip(slips, scanned(slips, format), strict=True):
        if stamp is not None and "60" not in slip:
            assert stamp == nanoseconds(*dates.bound(slip, format)), slip


@pytest.mark.parametrize(
    ("text", "format", "meant"),
    [
        ("1/5/2024 3:04 pm", "%m/%d/%Y %I:%M %p", "2024-01-05T15:04"),
        ("FEB 29", "%b %d", "2000-02-29"),
        ("Jan  5", "%b %d", "2000-01-05"),
        ("10:30:15Z", "%H:%M:%S.%f%z", "1900-01-01T10:30:15"),
        ("10:30:15.25-02", "%H:%M:%S.%f%z", "1900-01-01T12:30:15.250"),
        ("10:30:15.123456000+05:30", "%H:%M:%S.%f%z", "1900-01-01T05:00:15.123456"),
        ("2016-12-31 23:59:60 UTC", "%Y-%m-%d %H:%M:%S %Z", "2017-01-01"),
        ("0001-01-01", "%Y-%m-%d", "0001-01-01"),
        ("9999-12-31", "%Y-%m-%d", "9999-12-31"),
    ],
)
def test_other_usual_spellings_are_read(text, format, meant):
    assert scanned([text], format) == [nanoseconds(datetime.datetime.fromisoformat(meant))]


@pytest.mark.parametrize(
    ("text", "format"),
    [
        ("29.02.1900", "%d.%m.%Y"),
        ("01.02.24", "%d.%m.%Y"),
        ("15.1234567891", "%S.%f"),
        ("23:59:60.5", "%H:%M:%S.%f"),
        ("10:30Z:", "%H:%M%z"),
        ("2024 032", "%Y %j"),
        ("01 Feb", "%m %b"),
    ],
)
def test_the_rest_is_left(text, format):
    assert scanned([text], format) == [None]
