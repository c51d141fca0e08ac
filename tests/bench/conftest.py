import pyarrow as pa
import pyarrow.csv
import pyarrow.parquet as pq
import pytest

from bench import columns


@pytest.fixture(scope="session")
def toy_data(tmp_path_factory):
    """A folder shaped like the public data sets, so that their cases run without them."""
    folder = tmp_path_factory.mktemp("data")
    rows = 120
    text = columns.random_letters(rows)
    with_nulls = pa.array(
        [value if row % 3 else None for row, value in enumerate(text.to_pylist())]
    )
    pyarrow.csv.write_csv(
        pa.table({"age": range(rows), "job": columns.few_values(rows)}),
        folder / "bank-additional-full.csv",
        pyarrow.csv.WriteOptions(delimiter=";"),
    )
    pq.write_table(pa.table({"word": text}), folder / "words.parquet")
    pq.write_table(pa.table({"name": text, "timezone": text}), folder / "cities.parquet")
    pq.write_table(
        pa.table({"feature_id": text, "url": with_nulls}), folder / "mdn_features.parquet"
    )
    return folder


@pytest.fixture(autouse=True)
def _use_toy_data(monkeypatch, toy_data):
    monkeypatch.setenv("STRCOL_DATA", str(toy_data))
