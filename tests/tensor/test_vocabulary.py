"""`Vocabulary`, against a dict."""

import copy
import io
import pickle
import re
import subprocess
import sys
from pathlib import Path

import pandas as pd
import pytest
import torch
from hypothesis import given

from strcol import StringColumn, Vocabulary
from tests.tensor.pairs import related_arrays

EXAMPLE = Path(__file__).parents[2] / "examples" / "bank_model.py"
ROWS = ["fig", None, "kiwi", "pear", ""]


def ids_of(words, rows, unknown=-1):
    ids = {word: number for number, word in enumerate(words)}
    return [ids.get(row, unknown) for row in rows]


@given(related_arrays())
def test_ids_are_positions_among_the_words(anywhere, arrays):
    words = [word for word in dict.fromkeys(arrays[0].to_pylist()) if word is not None]
    found = Vocabulary(words, unknown=99).to(anywhere)(StringColumn.from_arrow(arrays[1], anywhere))
    assert found.tolist() == ids_of(words, arrays[1].to_pylist(), 99)
    assert found.dtype == torch.int64


def test_100_000_words(anywhere):
    words = [f"word number {number * 7919 % 200_003}" for number in range(100_000)]
    rows = [f"word number {number}" for number in range(0, 200_003, 97)] + [None, words[-1]]
    vocabulary = Vocabulary(words).to(anywhere)
    assert vocabulary(StringColumn.from_list(rows, anywhere)).tolist() == ids_of(words, rows)


def test_the_graph_for_100_000_words_is_no_larger_than_for_two():
    rows = ["00007", None, "99999", "100000", "0000"]
    column, sizes = StringColumn.from_list(rows), set()
    for count in (2, 100_000):
        words = [f"{number:05}" for number in reversed(range(count))]
        program = torch.export.export(Vocabulary(words), (column,))
        assert program.module()(column).tolist() == ids_of(words, rows)
        sizes.add(len(program.graph.nodes))
    assert len(sizes) == 1


@pytest.mark.parametrize("size", [56, 300])
def test_every_bit_of_a_word_counts(anywhere, size):
    """A look-up that skipped a byte, or trusted a hash of some, would confuse two of these."""
    rows = [(1 << bit).to_bytes(size) for bit in range(0, 8 * size, 1 if size == 56 else 9)]
    rows += [bytes(length) for length in range(size + 1)]
    vocabulary = Vocabulary(rows[::2]).to(anywhere)
    assert vocabulary(StringColumn.from_list(rows, anywhere)).tolist() == ids_of(rows[::2], rows)


@pytest.mark.parametrize("longest", [4, 100])
def test_a_short_side_is_enough_to_read_nothing_back(longest):
    vocabulary = Vocabulary(["fig", "x" * longest]).to("meta")
    column = StringColumn.from_list([*ROWS, "x" * (104 - longest)]).to("meta")
    assert (vocabulary(column).shape, vocabulary(column).device.type) == ((6,), "meta")
    program = torch.export.export(vocabulary, (column,))
    assert not re.search(r"ops\.strcol", program.graph_module.code)


def test_long_words_and_rows_compile_too():
    words = ["x" * 80 + "b", "x" * 80 + "a", "fig"]
    compiled = torch.compile(Vocabulary(words), fullgraph=True, backend="aot_eager")
    rows = [*ROWS, *words, "x" * 81]
    assert compiled(StringColumn.from_list(rows)).tolist() == ids_of(words, rows)


@pytest.mark.parametrize("before", [[], ["kiwi", "figs"], ["x" * 100]])
def test_a_state_loads_into_a_vocabulary_of_any_size(anywhere, before):
    file, source = io.BytesIO(), StringColumn.from_list(before)
    torch.save(torch.nn.Sequential(Vocabulary(["pear", "", "fig"], unknown=3)).state_dict(), file)
    file.seek(0)
    model = torch.nn.Sequential(Vocabulary(source)).to(anywhere)
    model.load_state_dict(torch.load(file, weights_only=True))
    assert model(StringColumn.from_list(ROWS, anywhere)).tolist() == [2, 3, 3, 0, 1]
    assert source.tolist() == before


def test_a_state_that_was_cast_to_floats_is_refused_and_changes_nothing():
    vocabulary = Vocabulary(["pear", "fig"])
    state = {name: it.bfloat16() for name, it in Vocabulary(["kiwi"], 7).state_dict().items()}
    with pytest.raises(TypeError, match="only the floating-point entries"):
        vocabulary.load_state_dict(state)
    assert vocabulary(StringColumn.from_list(ROWS)).tolist() == [1, -1, -1, 0, -1]


def test_it_is_copied_saved_and_cast_as_any_module_is(cpu_kernels):
    vocabulary, file = Vocabulary(["pear", "fig"]), io.BytesIO()
    torch.save(vocabulary, file)
    file.seek(0)
    restored = copy.deepcopy(vocabulary).to("meta").to_empty(device="cpu")
    restored.load_state_dict(vocabulary.state_dict())
    for each in (restored, torch.load(file, weights_only=False), vocabulary.half()):
        assert each(StringColumn.from_list(ROWS)).tolist() == [1, -1, -1, 0, -1]
    assert repr(vocabulary) == "Vocabulary(words=2, max_bytes=4)"


def test_what_is_saved_does_not_depend_on_private_names():
    vocabulary = Vocabulary(["pear", "fig"], unknown=2)
    state = {name: buffer.tolist() for name, buffer in vocabulary.state_dict().items()}
    assert state == {"offsets": [0, 4, 7], "data": list(b"pearfig"), "unknown": 2}
    assert b"strcol._" not in pickle.dumps(vocabulary)


def test_a_model_on_meta_loads_its_state_in_parts():
    saved = torch.nn.Sequential(Vocabulary(["pear", "fig"]), torch.nn.Embedding(2, 1))
    model = copy.deepcopy(saved).to("meta")
    for layer in ("1.", "0."):
        part = {name: it for name, it in saved.state_dict().items() if name.startswith(layer)}
        model.load_state_dict(part, strict=False, assign=True)
    assert torch.equal(model(StringColumn.from_list(["fig", "pear"])), saved[1].weight.flip(0))


def test_it_can_be_built_among_weights_that_are_on_meta():
    with torch.device("meta"):
        vocabulary = Vocabulary(["pear", "fig"])
    assert vocabulary(StringColumn.from_list(ROWS)).tolist() == [1, -1, -1, 0, -1]


@pytest.mark.parametrize(
    ("call", "kind", "message"),
    [
        (lambda: Vocabulary(["a", "b", "c", "b"]), ValueError, "repeats 'b', at positions 1 and 3"),
        (lambda: Vocabulary(["é", "é".encode()]), ValueError, "repeats"),
        (lambda: Vocabulary(["a", None]), ValueError, "null at position 1"),
        (lambda: Vocabulary("abc"), TypeError, "collection of strings"),
        (lambda: Vocabulary(pd.DataFrame({"job": ["a"]})), TypeError, "not a table"),
        (lambda: Vocabulary(pd.MultiIndex.from_tuples([("a", "b")])), TypeError, "not a table"),
        (lambda: Vocabulary(["a", 2]), TypeError, "row 1 is int"),
        (lambda: Vocabulary(["a"], unknown="<unk>"), TypeError, "unknown must be an int"),
        (lambda: Vocabulary(["a"])(["a"]), TypeError, "from_list"),
        (lambda: Vocabulary(["a"])(StringColumn.from_list([], "meta")), ValueError, r"\.to\(\)"),
    ],
)
def test_bad_arguments(call, kind, message):
    with pytest.raises(kind, match=message):
        call()


@pytest.mark.parametrize("rows", ["generated", pytest.param("Bank", marks=pytest.mark.slow)])
def test_the_example_learns_and_exports(request, tmp_path, rows):
    folder = request.getfixturevalue("data_folder") if rows == "Bank" else tmp_path
    command = [sys.executable, EXAMPLE, folder / "bank-additional-full.csv", "model.pt2"]
    output = subprocess.check_output(command, cwd=tmp_path, text=True, timeout=120)
    assert ("generated" in output) == (rows == "generated")
    loss, baseline = map(float, re.search(r"loss (\S+), against (\S+)", output).groups())
    assert loss < 0.95 * baseline
    program = torch.export.load(tmp_path / "model.pt2")
    assert not any("strcol" in str(node.target) for node in program.graph.nodes)


def test_a_series_is_no_table_whatever_its_labels():
    assert len(Vocabulary(pd.Series(["a", "b"], ["rows", "columns"]))) == 2


def test_small_batches_follow_the_words_that_are_loaded_and_leave_nothing_to_save():
    words = [f"{'x' * 60}{number}" for number in range(20_000)]
    vocabulary, rows = Vocabulary(words), [words[3], None, "x"]
    column, size = StringColumn.from_list(rows), len(pickle.dumps(vocabulary))
    assert vocabulary(column).tolist() == [3, -1, -1]
    assert len(pickle.dumps(vocabulary)) == size
    vocabulary.load_state_dict(Vocabulary(words[::-1], unknown=-2).state_dict())
    assert vocabulary(column).tolist() == [19_996, -2, -2]


def test_an_earlier_state_is_left_whole_by_loading_another():
    vocabulary = Vocabulary(["a", "b"], unknown=2)
    earlier = vocabulary.state_dict()
    vocabulary.load_state_dict(Vocabulary(["z"], unknown=1).state_dict())
    vocabulary.load_state_dict(earlier)
    assert vocabulary(StringColumn.from_list(["b", "z"])).tolist() == [1, 2]
