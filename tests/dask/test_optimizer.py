"""Whatever follows a verb, Dask's rewrites of the plan must not change the answer."""

import dask
import dask.dataframe as dd
import pandas as pd
import pytest

import strcol
from strcol._dask import graph, renumber
from tests import oracle
from tests.dask.clusters import assert_holds, partitions

KEYS = [f"k{n * n % 31}" for n in range(120)]
FRAME = pd.DataFrame({"key": KEYS, "n": range(120)} | dict.fromkeys("abcdef", 0.5))
ORDER = oracle.argsort(KEYS)

VERBS = {
    "sort": (lambda d: strcol.sort(d, "key"), FRAME.iloc[ORDER]),
    "top_k": (lambda d: strcol.top_k(d, 50, "key"), FRAME.iloc[ORDER[:50]]),
    "distinct": (lambda d: strcol.distinct(d, "key"), FRAME.iloc[oracle.distinct([KEYS])]),
    "filter": (lambda d: strcol.filter(d, d.key > "k2"), FRAME[FRAME.key > "k2"]),
    "renumber": (
        lambda d: renumber(strcol.sort(d, "key")),
        FRAME.iloc[ORDER].reset_index(drop=True),
    ),
}


@pytest.fixture(scope="module")
def folder(tmp_path_factory):
    folder = tmp_path_factory.mktemp("parts")
    dd.from_pandas(FRAME, npartitions=4).astype({"key": "str"}).to_parquet(folder)
    return folder


@pytest.fixture(params=VERBS)
def case(request, folder):
    """Parquet, because Dask fuses its partitions once few columns are read."""
    verb, expected = VERBS[request.param]
    return verb(dd.read_parquet(folder)), expected


@pytest.mark.parametrize(
    "then",
    [
        lambda d: d["n"],
        lambda d: d["key"],
        lambda d: d[["n", "key"]],
        lambda d: d[d.n % 2 == 0]["a"],
        lambda d: d.assign(total=d.n.cumsum())[["total", "key"]],
    ],
    ids=["payload", "key", "columns", "filter", "cumsum"],
)
def test_later_steps(case, then):
    result, expected = map(then, case)
    assert pd.concat(partitions(result)).equals(expected)
    assert result.compute().equals(expected)


def test_len_head_and_single_partitions(case):
    result, expected = case
    assert len(result) == len(expected)
    assert result.n.head(2).equals(expected.n.head(2))
    assert result.index.compute().equals(expected.index)
    singles = [result.n.partitions[n].compute() for n in range(result.npartitions)]
    assert pd.concat(singles).equals(expected.n)


def test_verbs_chain(folder):
    latest = strcol.distinct(strcol.sort(dd.read_parquet(folder), "n", descending=True), "key")
    assert_holds(latest.n, FRAME.n.iloc[oracle.distinct([KEYS], "last")[::-1]])


def test_a_mask_from_other_columns_stays_in_line(folder):
    data = dd.read_parquet(folder)
    result = strcol.filter(data.n, data.key > "k2")
    assert result.compute().equals(FRAME.n[FRAME.key > "k2"])


@pytest.mark.parametrize("held", ["data", "mask"])
def test_a_mask_stays_in_line_when_only_one_side_is_merged(folder, held):
    read = dd.read_parquet(folder)
    data, other = (read.persist(), read) if held == "data" else (read, read.persist())
    result, expected = strcol.filter(data, other.key > "k2"), FRAME[FRAME.key > "k2"]
    assert result.n.compute().equals(expected.n)
    assert pd.concat(partitions(result)).equals(expected)
    assert result.n.partitions[1].compute().equals(expected.n.loc[30:59])


@pytest.mark.parametrize("verb", ["sort", "renumber"])
def test_only_a_sort_that_is_collected_has_no_exchange(folder, monkeypatch, tmp_path, verb):
    result, expected = VERBS[verb][0](dd.read_parquet(folder)), VERBS[verb][1]
    exchanges, exchange = [], graph._exchange
    monkeypatch.setattr(graph, "_exchange", lambda *it: exchanges.append(it) or exchange(*it))
    assert result.compute().equals(expected)
    assert not exchanges
    result.repartition(npartitions=1).to_parquet(tmp_path)
    assert exchanges


def test_a_sort_that_is_collected_and_also_used_in_parts(folder):
    result = strcol.sort(dd.read_parquet(folder), "key")
    whole, first = dask.compute(result, result.partitions[0])
    assert whole.equals(FRAME.iloc[ORDER])
    assert 0 < len(first) < len(whole)
    assert first.equals(whole[: len(first)])


@pytest.mark.parametrize("verb", ["sort", "renumber"])
def test_unused_columns_are_not_read(folder, verb):
    plan = VERBS[verb][0](dd.read_parquet(folder))["n"].simplify().expr
    (source,) = [node for node in plan.walk() if not node.dependencies()]
    assert source.columns == ["key", "n"]


def test_a_key_in_the_index_lets_unused_columns_go():
    frame = FRAME.rename_axis("id")
    result = strcol.sort(dd.from_pandas(frame, npartitions=3), ["key", "id"])["n"]
    (source,) = [node for node in result.simplify().expr.walk() if not node.dependencies()]
    assert source.columns == ["key", "n"]
    assert_holds(result, frame.n.iloc[ORDER])


def test_a_column_of_a_filter_keeps_the_partitions(folder):
    read = dd.read_parquet(folder)
    assert len(strcol.filter(read, read.key > "k2").n.to_delayed()) == read.npartitions


@pytest.mark.parametrize(
    ("labels", "chosen"),
    [(list("kccz"), ["k", "c"]), (pd.MultiIndex.from_product([["u", "v"], ["a", "b"]]), "v")],
    ids=["repeated", "a level named as the index"],
)
def test_labels_that_stand_for_several_columns(labels, chosen):
    frame = pd.DataFrame([[3, 1, 2, 0], [0, 4, 5, 6]], columns=labels).rename_axis("v")
    result = strcol.sort(dd.from_pandas(frame, npartitions=2), [labels[0]])[chosen]
    assert result.compute().equals(frame.iloc[::-1][chosen])
