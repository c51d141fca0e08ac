"""The kernels that move rows."""

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc
import pylibcudf as plc

from tests.simulation.libcudf.answering import answers
from tests.simulation.libcudf.classes import Scalar, value_of
from tests.simulation.libcudf.columns import read, read_all, write, write_all


def take(table, rows):
    return write_all(array.take(rows) for array in read_all(table))


def _positions(column, rows):
    assert plc.traits.is_integral_not_bool(column.type()), "a map must hold integers"
    if column.null_count():
        raise ValueError("a map must not hold nulls")
    positions = read(column).to_numpy().astype(np.int64)
    return np.where(positions < 0, positions + rows, positions)


@answers(plc.copying)
def gather(table, positions, policy):
    rows = _positions(positions, table.num_rows())
    outside = (rows < 0) | (rows >= table.num_rows())
    if policy == plc.copying.OutOfBoundsPolicy.DONT_CHECK:
        assert not outside.any(), "an unchecked gather would read out of bounds"
    return take(table, pa.array(rows, mask=outside))


@answers(plc.copying)
def scatter(source, positions, table):
    rows = _positions(positions, table.num_rows())
    picks = np.arange(table.num_rows())
    picks[rows] = table.num_rows() + np.arange(len(rows))
    if isinstance(source, plc.Table):
        new = read_all(source)
    else:
        new = [pa.repeat(scalar.value, len(rows)) for scalar in source]
    pairs = zip(read_all(table), new, strict=True)
    return write_all(pa.concat_arrays(pair).take(picks) for pair in pairs)


@answers(plc.copying)
def copy_if_else(left, right, flags):
    return write(pc.if_else(read(flags).fill_null(False), value_of(left), value_of(right)))


@answers(plc.copying, "slice")
def _slice(source, bounds):
    """Views, which share their parent's buffers."""
    if isinstance(source, plc.Table):
        pieces = [_slice(column, bounds) for column in source.columns()]
        return [plc.Table([piece[n] for piece in pieces]) for n in range(len(bounds) // 2)]
    views, array = [], read(source)
    for start, stop in zip(bounds[::2], bounds[1::2], strict=True):
        if not 0 <= start <= stop <= source.size():
            raise IndexError(f"rows {start} to {stop} are outside a column of {source.size()}")
        buffers = source.data(), source.null_mask(), array[start:stop].null_count
        offset = source.offset() + start
        views.append(plc.Column(source.type(), stop - start, *buffers, offset, source.children()))
    return views


@answers(plc.copying)
def split(source, cuts):
    edges = [0, *cuts, source.num_rows() if isinstance(source, plc.Table) else source.size()]
    return _slice(source, np.repeat(edges, 2)[1:-1].tolist())


@answers(plc.copying)
def empty_like(source):
    if isinstance(source, plc.Table):
        return plc.Table([empty_like(column) for column in source.columns()])
    return write(read(source)[:0])


@answers(plc.copying)
def get_element(column, row):
    return Scalar.of(read(column).take([row])[0])


@answers(plc.concatenate)
def concatenate(pieces):
    if isinstance(pieces[0], plc.Table):
        columns = zip(*(table.columns() for table in pieces), strict=True)
        return plc.Table([concatenate(parts) for parts in columns])
    return write(pa.concat_arrays([read(piece) for piece in pieces]))


@answers(plc.stream_compaction, "apply_retention_mask", "apply_boolean_mask")
def _filter(table, mask):
    if mask.type().id() != plc.TypeId.BOOL8 or mask.size() != table.num_rows():
        raise RuntimeError("a mask must hold one boolean for each row")
    return write_all(array.filter(read(mask)) for array in read_all(table))


@answers(plc.stream_compaction)
def drop_nulls(table, keys, least_valid):
    valid = sum(np.asarray(read(table.columns()[key]).is_valid()).astype(int) for key in keys)
    return take(table, np.flatnonzero(valid >= least_valid))


@answers(plc.filling)
def sequence(rows, first, step):
    numbers = first.to_py() + step.to_py() * np.arange(rows)
    return write(pa.array(numbers).cast(first.value.type))
