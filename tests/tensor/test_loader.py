"""A `DataLoader` yields columns, with no `collate_fn`."""

from multiprocessing.reduction import ForkingPickler

import pytest
import torch
from torch.utils.data import DataLoader, StackDataset, Subset

from strcol import StringColumn, Vocabulary
from strcol._core import tuning

# Some batches start with a null, and one has nothing else.
VALUES = [None, "pear", "", "é", None, None, None, None, "fig", "apple"]
BATCHES = [VALUES[:4], VALUES[4:8], VALUES[8:]]

# Python 3.12 warns of any fork once a library has started a thread.
pytestmark = pytest.mark.filterwarnings("ignore:.*use of fork:DeprecationWarning")


@pytest.mark.parametrize(
    "options",
    [{}, {"num_workers": 1}, {"num_workers": 1, "multiprocessing_context": "spawn"}],
    ids=["no workers", "fork", "spawn"],
)
def test_over_a_column(options):
    column = StringColumn.from_list(["cut", *VALUES])[1:]
    batches = list(DataLoader(column, batch_size=4, **options))
    assert [batch.tolist() for batch in batches] == BATCHES
    # So one compiled graph serves them all.
    assert {(each.max_bytes, each.mask_offset, each.mask is None) for each in batches} == {
        (5, 0, False)
    }


@pytest.mark.parametrize("workers", [0, 1])
def test_over_items_that_hold_columns(workers):
    items = [{"name": StringColumn.from_list([it]), "row": row} for row, it in enumerate(VALUES)]
    batches = list(DataLoader(items, batch_size=4, num_workers=workers))
    assert [batch["name"].tolist() for batch in batches] == BATCHES
    assert batches[2]["row"].tolist() == [8, 9]


def test_beside_labels_in_a_shuffled_subset(device):
    rows = StackDataset(StringColumn.from_list(VALUES, device), torch.arange(10))
    seen = []
    for names, numbers in DataLoader(Subset(rows, range(1, 10)), batch_size=4, shuffle=True):
        assert names.tolist() == [VALUES[number] for number in numbers]
        seen += numbers.tolist()
    assert sorted(seen) == list(range(1, 10))


def sent(value):
    return ForkingPickler.loads(ForkingPickler.dumps(value))


@pytest.mark.parametrize("is_large", [False, True])
def test_a_queue_leaves_buffers_where_another_thread_may_be_reading_them(is_large):
    values = ["x" * (is_large * tuning.CPU_SHARED_MIN_BYTES), *VALUES]
    column = StringColumn.from_list(values).compact()
    places = [it.data_ptr() for it in (column.offsets, column.data, column.mask)]
    first, second = sent(column), sent(column)
    assert [it.data_ptr() for it in (column.offsets, column.data, column.mask)] == places
    assert first.tolist() == sent(first).tolist() == values
    assert first.data.is_shared() == (first.data.data_ptr() == second.data.data_ptr()) == is_large
    part = sent(column[2:5])
    assert (part.tolist(), len(part.data), part.data.is_shared()) == (VALUES[1:4], 6, False)


def test_a_vocabulary_is_copied_until_it_is_shared():
    vocabulary, column = Vocabulary(["fig", "pear"]), StringColumn.from_list(["pear", "kiwi"])
    assert sent(vocabulary)(column).tolist() == [1, -1]
    assert not any(it.is_shared() for it in vocabulary.buffers())
    received = sent(vocabulary.share_memory())
    assert received.data.data_ptr() == vocabulary.data.data_ptr()
    assert received(column).tolist() == [1, -1]


def test_a_vocabulary_arrives_with_hooks_on_the_model_that_holds_it():
    model = torch.nn.Sequential(Vocabulary(["fig"]))
    model[0].register_forward_hook(model.extra_repr)
    received = sent(model)
    assert [hook.__self__ for hook in received[0]._forward_hooks.values()] == [received]


class FirstRows(list):
    def __reduce__(self):
        return list, ([column[:2] for column in self],)


def test_a_large_slice_that_is_made_to_be_sent_reaches_a_spawned_worker():
    values = ["x" * tuning.CPU_SHARED_MIN_BYTES, None]
    rows = FirstRows([StringColumn.from_list([*values, "cut"])])
    loader = DataLoader(rows, batch_size=None, num_workers=1, multiprocessing_context="spawn")
    assert [it.tolist() for it in loader] == [values]


def test_one_long_row_enlarges_only_its_own_batch():
    column = StringColumn.from_list(["x" * 100_000, "a", "b", "c"])
    assert [len(batch.data) for batch in DataLoader(column, batch_size=2)] == [100_001, 2]
