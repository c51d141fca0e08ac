"""The steps of a distributed sample sort, on partitions of pandas, cuDF or Arrow.

Every row carries its number in the whole input, and rows order by (key, number). No two rows tie,
so the sort is stable however they travel, and a cut can fall inside a run of equal keys.
"""

from __future__ import annotations

import itertools
from collections.abc import Callable, Sequence
from dataclasses import dataclass, replace
from types import ModuleType
from typing import Any, TypeAlias

import numpy as np
import pandas as pd
import pyarrow as pa
import wrapt
from dask.dataframe.dispatch import concat as concat_frames
from dask.sizeof import sizeof
from numpy.typing import NDArray

from strcol._adapters import wrap
from strcol._core.options import Options
from strcol._core.threads import split_range
from strcol._interop.libraries import is_from
from strcol._interop.vectors import Vector, host_positions
from strcol._verbs import select, sort

Integers: TypeAlias = NDArray[np.int64]

# Partition sizes stray from their mean by about 1 / sqrt(this): 4%.
SAMPLES_PER_PARTITION = 512
# An exchange among n partitions is n * n tasks. Past this many it runs in stages.
MAX_FAN_OUT = 32


def take(data: Any, positions: Integers) -> Any:
    return select.take(data, positions, Options())


def is_blank(partition: Any) -> bool:
    """A loader that finds no rows has pandas make up their types, which must not widen others."""
    return is_from("pandas", partition) and len(partition) == 0


def keys_of(data: Any, options: Options) -> Any:
    """The key columns alone, with row labels only if those are keys too."""
    names = named_keys(options)
    if isinstance(data, pa.Table):
        return data.select(names)
    if data.ndim == 2:
        data = data[[name for name in names if name in data.columns]]
        names = [name for name in names if name not in data.columns]
    return data if names else data.reset_index(drop=True)


def named_keys(options: Options) -> list[Any]:
    """By now `by` and `per` are lists, or None."""
    lists: list[Any] = [options.by or [], options.per or []]
    return list(dict.fromkeys(itertools.chain(*lists)))


def rows_kept(verb: Callable[..., Any], data: Any, argument: Any, options: Options) -> Integers:
    """The positions of the rows that `verb` would return."""
    return verb(_Positions(wrap(data)), argument, options)


class _Positions(wrapt.ObjectProxy):  # type: ignore[misc, type-arg]
    """A frame that answers with the positions that it is asked to take."""

    def take(self, positions: Vector, engine: Any) -> Integers:
        return host_positions(positions)

    def map_lone_key(self, key: Any, function: Any) -> None:
        return None


@dataclass(frozen=True)
class Block:
    """Some rows, their numbers in the input, and the output partition that each belongs in."""

    data: Any
    numbers: Integers
    targets: NDArray[np.int32]
    is_blank: bool = False  # whether its partition was; see `is_blank`

    @classmethod
    def of(cls, data: Any, first_number: int) -> Block:
        numbers = np.arange(first_number, first_number + len(data))
        return cls(data, numbers, np.zeros(len(data), np.int32), is_blank(data))

    def __len__(self) -> int:
        return len(self.numbers)

    def __sizeof__(self) -> int:
        """What a worker counts when it decides to spill."""
        is_arrow = isinstance(self.data, pa.Table)
        data = self.data.get_total_buffer_size() if is_arrow else sizeof(self.data)
        return data + self.numbers.nbytes + self.targets.nbytes

    def take(self, positions: Integers) -> Block:
        data = take(self.data, positions)
        return Block(data, self.numbers[positions], self.targets[positions], self.is_blank)

    def keys(self, options: Options) -> Block:
        return replace(self, data=keys_of(self.data, options))

    def input_order(self) -> Integers:
        return np.argsort(self.numbers, kind="stable")

    def sorted_order(self, options: Options) -> Integers:
        by_number = self.input_order()
        keys = take(keys_of(self.data, options), by_number)
        return by_number[sort.argsort(keys, options).to_numpy()]


def _show_blocks_to(dask_cuda: ModuleType) -> None:
    """dask-cuda spills only what it knows to be on the GPU, and looks inside no unknown class."""
    from dask_cuda.is_device_object import is_device_object
    from dask_cuda.is_spillable_object import is_spillable_object

    is_device_object.register(Block, lambda block: is_device_object(block.data))
    is_spillable_object.register(Block, lambda block: is_spillable_object(block.data))


wrapt.register_post_import_hook(_show_blocks_to, "dask_cuda")


def concat(parts: Sequence[Any]) -> Any:
    if isinstance(parts[0], pa.Table):
        return pa.concat_tables(parts)
    if is_from("cudf", parts[0]):
        from strcol._dask import cudf_parts

        return cudf_parts.concat(parts)
    # Unlike pandas' own, Dask's concat keeps categories that differ between partitions.
    joined = concat_frames(list(parts), uniform=True)
    if all(type(part.index) is pd.Index and part.index.dtype == object for part in parts):
        # pandas infers a type from the labels, which would differ between partitions.
        labels = np.concatenate([part.index.to_numpy() for part in parts])
        joined.index = pd.Index(labels, dtype=object, name=joined.index.name)
    return joined


def join(blocks: Sequence[Block]) -> Block:
    blocks = [block for block in blocks if not block.is_blank] or blocks
    return Block(
        concat([block.data for block in blocks]),
        np.concatenate([block.numbers for block in blocks]),
        np.concatenate([block.targets for block in blocks]),
        blocks[0].is_blank,
    )


def choose_cuts(samples: Sequence[Block], options: Options, partitions: int) -> Block:
    """The keys that open each output partition but the first; fewer if rows are few."""
    sample = join(samples)
    return sample.take(sample.sorted_order(options)[cut_ranks(len(sample), partitions)])


def cut_ranks(rows: int, partitions: int) -> Integers:
    ranks = -(-np.arange(1, partitions) * rows // partitions)
    return ranks[ranks < rows]


def address(block: Block, cuts: Block, options: Options) -> Block:
    """Assign each row to the partition between its two nearest cuts."""
    # Sorting the cuts in among the rows needs no second definition of the order.
    order = join([cuts, block.keys(options)]).sorted_order(options)
    targets = np.empty(len(order), np.int32)
    targets[order] = np.cumsum(order < len(cuts))
    return replace(block, targets=targets[len(cuts) :])


def fan_out(partitions: int) -> int:
    """The branching that reaches `partitions` in the fewest stages, and evenly."""
    stages = next(n for n in itertools.count(1) if partitions <= MAX_FAN_OUT**n)
    return next(n for n in itertools.count(2) if partitions <= n**stages)


def divide(targets: range, ways: int) -> list[range]:
    return [targets[start:stop] for start, stop in split_range(len(targets), ways)]


def split(blocks: Sequence[Block], spans: Sequence[range]) -> list[Block]:
    """The rows assigned to each span of partitions. Each is a copy, and can be freed alone."""
    block = join(blocks)
    # One take joins the chunks of Arrow columns, which each piece would otherwise do again.
    block = block.take(np.argsort(block.targets, kind="stable"))
    starts = np.searchsorted(block.targets, [span.start for span in spans[1:]])
    return [block.take(positions) for positions in np.split(np.arange(len(block)), starts)]


def merge(blocks: Sequence[Block], options: Options) -> Any:
    """One output partition, from all the rows that are assigned to it."""
    block = join(blocks)
    return take(block.data, block.sorted_order(options))
