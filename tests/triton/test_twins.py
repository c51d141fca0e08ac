"""Every kernel gives exactly what its plain torch twin gives."""

import pytest
import torch
from hypothesis import given, settings
from hypothesis import strategies as st

from strcol import StringColumn
from strcol._core import tuning
from strcol._core.order import Order
from strcol._kernels import reference, static
from strcol._kernels.ties import KeyLayout, Ties
from tests import strings

kernels = pytest.importorskip("strcol._kernels.triton")
pytestmark = pytest.mark.usefixtures("tiny_blocks")

TILE_ROWS = tuning.GPU_TILE_ROWS  # Read before `tiny_blocks` changes it.

few = settings(max_examples=15)
short = strings.arrays(min_rows=1, max_rows=70)
any_length = strings.arrays(bounds=(0, 3, 8, 9, 24, 300), min_rows=2, max_rows=50)


def load(array, device):
    return StringColumn.from_arrow(array, device)._strings


def same(name, *args):
    found, wanted = getattr(kernels, name)(*args), getattr(reference, name)(*args)
    torch.testing.assert_close(found, wanted, rtol=0, atol=0)
    return found


def draw_rows(data, rows, device, low=0):
    picks = data.draw(st.lists(st.integers(low, rows - 1), min_size=1, max_size=70))
    return torch.tensor(picks, device=device)


@few
@given(short, strings.orders, st.sampled_from(static.KEY_DTYPES), st.data())
def test_pack(device, array, order, dtype, data):
    column = load(array, device)
    words, last_dtype = static.key_layout(column.max_bytes)
    same("pack", column, None, 0, words, torch.int64, True, order)
    same("pack", column, None, words - 1, 1, last_dtype, True, order)
    same("pack", column, draw_rows(data, len(array), device), 0, 1, dtype, False, order)


@few
@given(short, strings.orders, st.sampled_from([2, 8]))
def test_tiles(device, array, order, ways):
    column, tile = load(array, device), 8
    records = same("sort_tiles", column, static.key_layout(column.max_bytes)[0], order, tile)
    while tile < column.rows:
        records, tile = same("merge_tiles", records, tile, ways), tile * ways


@pytest.mark.parametrize("kind", ["few", "any bytes", "two letters", "sorted", "all equal"])
def test_tiles_of_the_size_in_use(device, kind):
    column = load(strings.build(strings.generate(kind, TILE_ROWS + 99, nulls=0.1)), device)
    records = same("sort_tiles", column, 6, Order(descending=True), TILE_ROWS)
    same("merge_tiles", records, TILE_ROWS, tuning.GPU_MERGE_WAYS)


@pytest.mark.parametrize(
    ("row_copy_max_bytes", "one_launch_rows"),
    [(-1, 0), (1000, 0), (1000, 1000)],
    ids=["by bytes", "by rows", "in one launch"],
)
@few
@given(any_length, st.booleans(), st.data())
def test_gather(device, monkeypatch, row_copy_max_bytes, one_launch_rows, array, counted, data):
    monkeypatch.setattr(tuning, "GPU_ONE_LAUNCH_ROWS", one_launch_rows)
    monkeypatch.setattr(tuning, "GPU_ROW_COPY_MAX_BYTES", row_copy_max_bytes)
    column = load(array, device)
    indices = draw_rows(data, len(array), device, low=-len(array))
    indices = data.draw(st.sampled_from([indices, indices[::2].int(), indices[:1].expand(40)]))
    count = (
        torch.tensor(data.draw(st.integers(0, len(indices))), device=device) if counted else None
    )
    exact = len(same("gather", column, indices, None, count).data)
    for capacity in (len(indices) * column.max_bytes, exact + data.draw(st.integers(0, 300))):
        same("gather", column, indices, capacity, count)


def test_one_launch_adds_up_several_stretches(device, monkeypatch):
    monkeypatch.setattr(tuning, "GPU_BLOCK", 256)
    column = load(strings.build(strings.generate("any bytes", 99, nulls=0.2)), device)
    same("gather", column, torch.arange(4_200, device=device) % 97, 4_200 * column.max_bytes)


def test_gather_across_long_runs_of_empty_rows(device):
    column = load(strings.build([b"", b"abc" * 200]), device)
    same("gather", column, (torch.arange(700, device=device) % 211 == 200).long(), None)


@few
@given(st.lists(st.tuples(st.booleans(), st.booleans()), max_size=100))
def test_partition(device, pairs):
    masks = torch.tensor(pairs, dtype=torch.bool, device=device).reshape(-1, 2).T.contiguous()
    same("partition", *masks)


def test_more_blocks_than_one_load_can_add_up(device, monkeypatch):
    monkeypatch.setattr(kernels.scan, "DIRECT_BLOCKS", [2])
    monkeypatch.setattr(tuning, "GPU_ONE_LAUNCH_ROWS", 0)
    rows = torch.arange(150, device=device)
    same("partition", rows % 3 == 0, rows % 2 == 0)
    column = load(strings.build(strings.generate("few", 150, nulls=0.2)), device)
    for capacity in (None, 150 * column.max_bytes):
        same("gather", column, rows.flip(0), capacity)


def test_a_constant_of_more_words_than_a_grid_has_rows(device):
    long = b"a" * 530_000
    column = load(strings.build([long, b"a"]), device)
    keys = kernels.pack(column, None, 0, len(long) // 8, torch.int64, False, Order())
    assert keys[:, 0].unique().tolist() == [int.from_bytes(long[:8]) - 2**63]
    assert keys[1:, 1].unique().tolist() == [-(2**63)]


@few
@given(any_length, strings.orders)
def test_compare(device, array, order):
    column, rows = load(array, device), torch.arange(len(array), device=device)
    same("compare", column, rows[:-1], rows[1:], order)
    same("compare", column, rows, rows[1].expand(len(rows)), order)


@st.composite
def tied_values(draw):
    """Values that stand in ties, with gaps between, and the table of those ties."""
    rows, table = [], []
    for depth in draw(st.lists(st.sampled_from([0, 3, 8, 21]), min_size=1, max_size=5)):
        tails = draw(st.lists(strings.values(20), min_size=2, max_size=14))
        tails *= draw(st.sampled_from([1, 3]))
        first = table[-1][0] if table else 0
        rows += [b"gap"] * draw(st.integers(0, 2))
        table.append([first + len(tails), len(rows) - first, depth])
        rows += [b"q" * depth + tail for tail in tails]
    return rows, table


def spans_of(ties):
    """Each tie's first place, size and depth, whatever the order in which they are listed."""
    spans, first = set(), 0
    for end, shift, depth in ties.table[: ties.total].tolist():
        spans.add((first + shift, end - first, depth))
        first = end
    assert first == ties.rows
    return spans


@few
@given(tied_values(), st.integers(0, 2**32 - 1), st.booleans(), st.booleans(), st.booleans())
def test_a_round(device, monkeypatch, drawn, pivot, are_small, in_input_order, descending):
    monkeypatch.setattr(tuning, "GPU_SMALL_TIE_ROWS", 3)
    values, table = drawn
    column = load(strings.build(values, skip=3), device)
    ties = Ties(torch.tensor(table, dtype=torch.int32, device=device), len(table), table[-1][0])
    positions = torch.arange(column.rows, device=device)
    layout = KeyLayout.of(column, 1 if are_small else ties.total, descending)
    current = None if in_input_order else positions
    keys, rows = same("pack_ties", column, current, ties, layout, pivot)
    keys, moves = same("sort_small_ties", keys, ties)

    def split(primitives):
        earlier = Ties(ties.table.new_tensor([[2, 999, 0]] * (1 + ties.rows // 2)), 1, 2)
        placed = positions.clone()
        left = primitives.split_ties(keys, moves, rows, ties, layout, placed, earlier)
        return placed.tolist(), *map(spans_of, left)

    assert split(kernels) == split(reference)


@few
@given(any_length, st.sampled_from([2, 64]), st.integers(0, 7), st.data())
def test_dictionary(device, array, slots, seed, data):
    column = load(array, device)
    owners = same("claim_slots", column, draw_rows(data, len(array), device), slots, seed)
    same("match_slots", column, None, owners, seed)
    same("match_slots", column, draw_rows(data, len(array), device), owners, seed)


@few
@given(st.lists(st.integers(0, 9), min_size=1, max_size=70), st.booleans())
def test_first_places(device, codes, backwards):
    same("first_places", torch.tensor(codes, device=device, dtype=torch.int32), 12, backwards)
