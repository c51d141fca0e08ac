"""Each guard around pyarrow's CSV reader, beside the fault that it prevents.

When one of these fails because pyarrow has been mended, its guard can go.
"""

import io

import pyarrow as pa
from pyarrow import csv

from tests.etl.files import read


def by_pyarrow(content, **options):
    return csv.read_csv(
        io.BytesIO(content.encode()),
        csv.ReadOptions(**options),
        csv.ParseOptions(newlines_in_values=True),
        csv.ConvertOptions(column_types=dict.fromkeys("kv", pa.string())),
    )


def by_strcol(command, save, content):
    command.output("select", save(content), "-o", "out.parquet")
    return read("out.parquet")


def test_a_quoted_crlf_between_two_blocks_loses_its_lf(command, save):
    value = "x" * (2**20 - len('k,v\na,"\r')) + "\r\ny"
    content = f'k,v\na,"{value}"\n'
    assert by_pyarrow(content)["v"].to_pylist() == [value.replace("\n", "")]
    assert by_strcol(command, save, content)["v"].to_pylist() == [value]


def test_an_open_quote_swallows_the_rows_after_it(command, save):
    content = 'k,v\na,"1\nb,2\nc,3\n'
    assert by_pyarrow(content)["k"].to_pylist() == ["a"]
    assert "never closed" in command.error("select", save(content))


def test_text_after_a_closing_quote_loses_the_quotes(command, save):
    content = 'k,v\na,"Big" Al\n'
    assert by_pyarrow(content)["v"].to_pylist() == ["Big Al"]
    assert "after its closing quote" in command.error("select", save(content))


def test_a_block_that_starts_with_a_zero_width_space_loses_it(command, save):
    row = "\ufeffa,1\n"
    assert by_pyarrow(row, column_names=["k", "v"])["k"].to_pylist() == ["a"]
    assert by_strcol(command, save, f"k,v\n{row}")["k"].to_pylist() == ["\ufeffa"]


def test_the_quotes_that_were_typed_are_forgotten(command, save):
    assert by_pyarrow('k,v\n"1",2\n').equals(by_pyarrow('k,v\n1,"2"\n'))
    assert command.output("select", save('k,v\n"1",2\n'), "--columns=v,k") == 'v,k\n2,"1"\n'
