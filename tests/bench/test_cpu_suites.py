import pytest

from bench import records
from bench.__main__ import main
from bench.names import DEFAULT, EAGER, NATIVE, PYARROW

TOY = ["--scale", "0.00001", "--seconds", "0"]
# A child process that imports torch takes seconds, so most suites run theirs without it.
NO_NATIVE = ["--contender", "^(?!strcol native)"]
EVERY_PEER = {PYARROW, "pandas", "Polars", "DuckDB", "StringZilla"}
FILE_SORTERS = {DEFAULT, PYARROW, "Polars", "DuckDB"}


def run(folder, suite, *flags):
    assert main([suite, *TOY, "--results", str(folder), *flags]) == 0
    return records.read(folder / f"{suite}.jsonl")


@pytest.mark.parametrize(
    ("suite", "flags", "count", "contenders"),
    [
        ("accessor", [], 12 * 3, {DEFAULT, NATIVE, "pandas"}),
        ("tables", [], 13 * 5, {DEFAULT, NATIVE, PYARROW, "Polars", "DuckDB"}),
        ("answers", [], 3 * 32, {DEFAULT, NATIVE, PYARROW, "pandas", "Polars"}),
        ("shapes", ["--contender", "strcol"], 40 * 2, {DEFAULT, NATIVE}),
        ("tensors", [], 14 * 2, {EAGER, PYARROW}),
        ("sort", [], 17 * 7, {DEFAULT, NATIVE} | EVERY_PEER),
        ("verbs", [], 4 * 36, {DEFAULT, NATIVE, PYARROW, "pyarrow recipe", "Polars", "DuckDB"}),
        ("scaling", ["--case", "random.*20M", *NO_NATIVE], 3, {DEFAULT, PYARROW}),
        ("hard", NO_NATIVE, 4 * 2, {DEFAULT, PYARROW}),
        ("startup", ["--contender", "default"], 2, {DEFAULT}),
        ("files", ["--case", "Parquet to", *NO_NATIVE], 4, FILE_SORTERS),
        pytest.param("files", NO_NATIVE, 34, FILE_SORTERS, marks=pytest.mark.slow),
    ],
)
def test_every_contender_gives_the_right_answer(tmp_path, suite, flags, count, contenders):
    header, *rows = run(tmp_path, suite, *flags)
    assert header["machine"]["cores"] >= 1
    assert "pyarrow" in header["machine"]["versions"]
    assert len(rows) == count
    assert {row["contender"] for row in rows if "median_ms" in row} == contenders


def test_real_cases_skip_without_their_files(tmp_path, monkeypatch):
    monkeypatch.setenv("STRCOL_DATA", str(tmp_path / "absent"))
    _, *rows = run(tmp_path, "sort", "--case", "real")
    assert len(rows) == 7
    assert all("STRCOL_DATA" in row["skipped"] for row in rows)


def test_a_rerun_replaces_only_its_own_file(tmp_path):
    verbs = run(tmp_path, "verbs", "--case", "filter", *NO_NATIVE)
    run(tmp_path, "sort", "--case", "Zipf", *NO_NATIVE)
    _, *rows = run(tmp_path, "sort", "--case", "UUID", *NO_NATIVE)
    assert {row["data"] for row in rows} == {"UUIDs"}
    assert records.read(tmp_path / "verbs.jsonl") == verbs


def test_only_a_full_run_touches_the_published_rows(tmp_path, monkeypatch):
    monkeypatch.setattr(records, "RESULTS", tmp_path)
    assert main(["verbs", *TOY]) == 0
    assert main(["sort", "--case", "Bank job", "--contender", "pyarrow"]) == 0
    assert main(["hard", "--minutes", "1e-12"]) == 0
    assert list(tmp_path.iterdir()) == []


def test_a_wrong_answer_fails_the_run(monkeypatch, capsys):
    monkeypatch.setattr("strcol.sort", lambda column, engine: column)
    assert main(["sort", *TOY, "--case", "UUID", "--contender", "default"]) == 1
    assert "wrong result" in capsys.readouterr().out


@pytest.mark.parametrize(
    ("arguments", "message"),
    [
        (["srot"], "choose from accessor, tables"),
        (["sort", "--device", "cuda"], "choose from cuda-frames"),
        (["--scale", "0"], "above 0"),
        (["--case", "("], "not a regular expression"),
        (["--case", "no such case"], "nothing matches"),
    ],
)
def test_bad_arguments_are_explained(arguments, message, capsys):
    with pytest.raises(SystemExit, match="2"):
        main(arguments)
    assert message in capsys.readouterr().err
