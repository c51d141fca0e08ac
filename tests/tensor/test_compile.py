"""One graph, no read-back, few recompilations, and export."""

import io
import re

import pyarrow as pa
import pyarrow.csv
import pyarrow.parquet as pq
import pytest
import torch
from torch._dynamo.backends.common import aot_autograd
from torch.utils._python_dispatch import TorchDispatchMode

from bench.columns import bank_job
from strcol import StringColumn, Vocabulary
from strcol._interop.torch import masks
from tests import oracle, strings

VALUES = [b"pear", None, b"a\0", b"", b"apple pie", b"a", b"\xff", b"pear", None, b"avocado"]

OPERATIONS = {
    "sort": lambda column, rows: column.sort(descending=True, nulls_last=False),
    "take": lambda column, rows: column.take(rows.expand(2, -1)),
    "strided sort": lambda column, rows: column[1::2].argsort(),
    "partition": lambda column, rows: column.partition(column.lt("b"), column.ge(b"pear")),
    "select and sort": lambda column, rows: column.select(column.startswith("a"))[0].sort(),
    "isin": lambda column, rows: column.isin(["a", "pear"]) | column.eq("") | column.gt("z"),
    "cat": lambda column, rows: torch.cat([column[3:], column.take(rows), column]),
    "two columns": lambda column, rows: (
        (column[1:] < column[:-1]) | column[1:].startswith(column[:-1]),
        column.isin(column.take(rows)),
    ),
    "searchsorted": lambda column, rows: column.sort().searchsorted(column[rows], side="right"),
    "factorize": lambda column, rows: column.factorize(),
}


@pytest.fixture(autouse=True)
def _fresh_dynamo():
    torch.compiler.reset()


def arguments(values=VALUES, device="cpu"):
    column = StringColumn.from_arrow(strings.build(values, skip=3), device)
    return column, torch.tensor([len(values) - 1, 0, -1, 0], device=device)


def plain(result):
    if isinstance(result, tuple):
        return [plain(part) for part in result]
    return result.to_arrow().to_pylist() if isinstance(result, StringColumn) else result.tolist()


def recording(function, **options):
    """Compile `function`, and return it with a list of the namespaces in each graph."""
    graphs = []

    def record(graph, _):
        targets = [node.target for node in graph.graph.nodes]
        graphs.append({t.namespace for t in targets if isinstance(t, torch._ops.OpOverload)})
        return graph

    return torch.compile(
        function, fullgraph=True, backend=aot_autograd(fw_compiler=record), **options
    ), graphs


@pytest.mark.parametrize("name", OPERATIONS)
def test_one_graph_of_aten_operators(device, name):
    compiled, graphs = recording(OPERATIONS[name])
    given = arguments(device=device)
    assert plain(compiled(*given)) == plain(OPERATIONS[name](*given))
    assert graphs == [{"aten"}]


def test_isin_many_values_is_one_graph(device):
    wanted = [b"%d" % number for number in range(40)] + [b"a\0"]
    compiled, graphs = recording(lambda column: column.isin(wanted))
    assert plain(compiled(arguments(device=device)[0])) == [value in wanted for value in VALUES]
    assert graphs == [{"aten"}]


class NoHostTraffic(TorchDispatchMode):
    """Catches the two kinds of synchronisation that meta tensors let through."""

    def __torch_dispatch__(self, operator, types, args=(), kwargs=None):
        assert operator.overloadpacket.__name__ not in ("lift_fresh", "index_put_", "index_put")
        return operator(*args, **(kwargs or {}))


@pytest.mark.parametrize("name", OPERATIONS)
def test_nothing_is_read_back(name):
    column, rows = arguments([*VALUES, b"x" * 56])
    result = OPERATIONS[name](column.to("meta"), rows.to("meta"))
    assert {leaf.device.type for leaf in torch.utils._pytree.tree_leaves(result)} == {"meta"}
    with NoHostTraffic():
        OPERATIONS[name](column, rows)


def test_a_slice_costs_its_parent_only_the_padding():
    """Each byte that is copied needs several 64-bit numbers."""
    parent = StringColumn.from_list(["pear", "fig"] * 5000)
    sizes = []

    class Sizes(TorchDispatchMode):
        def __torch_dispatch__(self, operator, types, args=(), kwargs=None):
            result = operator(*args, **(kwargs or {}))
            if isinstance(result, torch.Tensor) and result.dtype == torch.int64:
                sizes.append(result.numel())
            return result

    with Sizes():
        result = parent[:4].sort()
    assert result.tolist() == ["fig", "fig", "pear", "pear"]
    assert len(result.data) == len(parent.data)
    assert max(sizes) < 100


def test_meta_tensors_do_catch_a_read_back():
    with pytest.raises((RuntimeError, NotImplementedError), match=r"(?i)meta"):
        arguments()[0].to("meta").compact()


@pytest.mark.parametrize("dynamic", [None, True])
def test_further_row_counts_and_nearby_bounds_share_graphs(dynamic):
    def work(column, rows):
        return column.sort(), column.take(rows), column[:2], column[1::2]

    compiled, graphs = recording(work, dynamic=dynamic)
    counts = []
    for rows in [5, 9, 1, 0, *range(40, 1500, 97)]:
        values = [
            b"%0*d" % (12 + rows % 4, row * 7 % 11) if row % 5 != 2 else None for row in range(rows)
        ]
        given = StringColumn.from_arrow(pa.array(values, pa.binary())), torch.arange(rows // 2)
        wanted = oracle.pick(values, oracle.argsort(values))
        assert plain(compiled(*given)) == [wanted, values[: rows // 2], values[:2], values[1::2]]
        counts.append(len(graphs))
    assert counts[-1] == counts[6] <= 6


def test_long_strings_compile_behind_one_operator(device):
    values = strings.generate("shared prefix", 100, nulls=0.1)
    column = arguments(values, device)[0]
    compiled, graphs = recording(lambda column: column.sort(descending=True))
    assert plain(compiled(column)) == oracle.pick(values, oracle.argsort(values, descending=True))
    assert graphs == [{"aten", "strcol"}]
    torch.library.opcheck(torch.ops.strcol.argsort.default, (*column._strings, False, True))


def test_long_strings_are_ranked_behind_operators(device):
    def work(column):
        return column.factorize(), column.sort().searchsorted(column), column[1:] < column[:-1]

    column = arguments(strings.generate("alike but for the middle", 30, nulls=0.1), device)[0]
    compiled, graphs = recording(work)
    assert plain(compiled(column)) == plain(work(column))
    assert graphs == [{"aten", "strcol"}]
    rows = torch.arange(30, device=device)
    torch.library.opcheck(torch.ops.strcol.differs.default, (*column._strings, rows, rows.flip(0)))


def test_lookups_share_a_graph_between_sizes():
    vocabulary = Vocabulary([b"%d" % number for number in range(0, 900, 3)])

    def work(left, right):
        both = torch.cat([left, right])
        return vocabulary(both), both.factorize(), left.sort().searchsorted(right)

    compiled, graphs = recording(work, dynamic=True)
    for rows in (20, 45, 300):
        left, right = ([b"%d" % (row * 7 % 900) for row in range(n)] for n in (rows, rows + 9))
        given = StringColumn.from_list(left), StringColumn.from_list(right)
        assert plain(compiled(*given)) == plain(work(*given))
    assert graphs == [{"aten"}]


@pytest.mark.parametrize("longest", ["x", "x" * 90], ids=["short", "long"])
def test_a_column_works_inside_grad_and_vmap(longest):
    column = StringColumn.from_list(["pear", None, longest, "pear", "fig"])
    vocabulary = Vocabulary(["fig", longest, "pear"], unknown=3)

    def counts(find):
        return torch.func.grad(lambda weights: weights[find()].sum())(torch.zeros(4)).tolist()

    assert counts(lambda: vocabulary(column)) == [1, 1, 2, 1]
    assert counts(lambda: column.factorize()[0]) == [1, 2, 1, 1]
    order = torch.vmap(lambda rows: column.argsort()[rows])(torch.tensor([[0, 1], [3, 4]]))
    assert order.tolist() == [[4, 0], [2, 1]]


def test_a_vocabulary_under_inductor(device):
    vocabulary = torch.compile(Vocabulary([b"pear", b"a", b""]).to(device), fullgraph=True)
    assert plain(vocabulary(arguments(device=device)[0])) == [0, -1, -1, 2, -1, 1, -1, 0, -1, -1]


def test_no_graph_searches_a_view_with_an_offset():
    """On CUDA, the Inductor of torch 2.11 would search from the start of its storage."""
    offsets, words = [], [b"%d" % number for number in range(20)]

    class Searches(TorchDispatchMode):
        def __torch_dispatch__(self, operator, types, args=(), kwargs=None):
            if operator.overloadpacket is torch.ops.aten.searchsorted:
                offsets.append(args[0].storage_offset())
            return operator(*args, **(kwargs or {}))

    (column, rows), vocabulary = arguments(), Vocabulary(words)
    with Searches():
        vocabulary(column)
        column.isin(words)
        for operation in OPERATIONS.values():
            operation(column, rows)
    assert set(offsets) == {0}


def test_isin_of_many_values_under_inductor(device):
    wanted = [b"a", b"apple pie", b"\xff", *(b"%d" % number for number in range(20))]
    compiled = torch.compile(lambda column: column.isin(wanted), fullgraph=True)
    assert plain(compiled(arguments(device=device)[0])) == [value in wanted for value in VALUES]


@pytest.mark.slow
@pytest.mark.parametrize("name", ["cat", "two columns", "searchsorted", "factorize"])
def test_lookups_under_inductor(device, name):
    compiled, given = torch.compile(OPERATIONS[name], fullgraph=True), arguments(device=device)
    assert plain(compiled(*given)) == plain(OPERATIONS[name](*given))


@pytest.mark.parametrize("longest", [b"x" * 13, b"x" * 90], ids=["static", "adaptive"])
def test_export_round_trips(longest):
    class Program(torch.nn.Module):
        def forward(self, column, rows):
            return column.sort(), column.take(rows), column.select(column.eq("a"))[0]

    free = {0: torch.export.Dim.DYNAMIC}
    shapes = [[free, free, free], free]
    example = arguments([*VALUES, longest])
    file = io.BytesIO()
    torch.export.save(torch.export.export(Program(), example, dynamic_shapes=shapes), file)
    file.seek(0)
    values = [longest, *VALUES * 70]
    found = torch.export.load(file).module()(*arguments(values))
    wanted = oracle.pick(values, oracle.argsort(values)), oracle.pick(values, [-1, 0, -1, 0])
    assert plain(found) == [*wanted, [b"a"] * 70 + [None] * 631]


def test_inductor_selects_sorts_and_takes_and_keeps_the_checks(device):
    def work(column, rows):
        return column.select(column.startswith("a"))[0].sort(), column.take(rows)

    compiled = torch.compile(work, fullgraph=True)
    column, rows = arguments(device=device)
    chosen = [b"a", b"a\0", b"apple pie", b"avocado"] + [None] * 6
    assert plain(compiled(column, rows)) == [chosen, oracle.pick(VALUES, [9, 0, 9, 0])]
    if device == "cpu":  # On CUDA, a failed assertion would end the process's use of the device.
        with pytest.raises(RuntimeError, match="out of range"):
            compiled(column, rows + 1)


def test_inductors_own_kernels_take_and_check_indices(launches):
    """On a GPU, the failed assertion would end the process's use of the device."""
    compiled = torch.compile(StringColumn.take, fullgraph=True)
    column, rows = arguments(device="cuda")
    assert plain(compiled(column, rows)) == oracle.pick(VALUES, [9, 0, 9, 0])
    assert {launch.name.partition("_")[0] for launch in launches} == {"triton"}
    with pytest.raises(RuntimeError, match="out of range"):
        compiled(column, rows + 1)


def read_bank(folder):
    options = pyarrow.csv.ParseOptions(delimiter=";")
    return pyarrow.csv.read_csv(folder / "bank-additional-full.csv", parse_options=options)


def shared_columns(folder):
    tables = [read_bank(folder), *map(pq.read_table, sorted(folder.rglob("*.parquet")))]
    tables += [pa.ipc.open_file(path).read_all() for path in sorted(folder.rglob("*.arrow_file"))]
    for column in (column for table in tables for column in table.columns):
        if pa.types.is_dictionary(column.type):
            column = column.cast(column.type.value_type)
        if re.search("string|binary", str(column.type)) and not pa.types.is_nested(column.type):
            yield column.cast(pa.large_binary()).combine_chunks()


def both_directions(column):
    orders = column.argsort(), column.argsort(descending=True)
    return *orders, column.take(torch.stack(orders))


def by_the_oracle(array):
    values = array.to_pylist()
    up, down = (oracle.argsort(values, descending) for descending in (False, True))
    return [up, down, oracle.pick(values, up + down)]


def test_real_columns(device, data_folder):
    arrays = list(shared_columns(data_folder))
    assert len(arrays) > 30
    for array in arrays:
        assert plain(both_directions(StringColumn.from_arrow(array, device))) == by_the_oracle(
            array
        )


def test_bank_job_under_inductor(device):
    jobs, compiled = bank_job(), torch.compile(both_directions, fullgraph=True)
    assert plain(compiled(StringColumn.from_arrow(jobs, device))) == by_the_oracle(jobs)


@pytest.mark.slow
def test_real_columns_under_inductor(device, data_folder):
    compiled, checked = torch.compile(both_directions, fullgraph=True), 0
    for array in shared_columns(data_folder):
        column = StringColumn.from_arrow(array, device)
        if column.max_bytes <= 56:
            assert plain(compiled(in_one_layout(column))) == by_the_oracle(array)
            checked += 1
    assert checked > 30


def in_one_layout(column):
    """The same rows with a mask, padding and the widest bound: each graph is slow to build."""
    data = torch.cat([column.data, column.data.new_zeros(1001)])
    buffers = column.offsets.clone(), data, masks.pack(column.is_valid())
    for buffer in buffers:
        torch._dynamo.maybe_mark_dynamic(buffer, 0)
    return StringColumn(*buffers, max_bytes=56, _binary=True)
