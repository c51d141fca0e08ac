"""Task graphs whose shape is known before any data is: cuts are found by tasks, so all is lazy."""

import itertools
import operator
import random
from collections.abc import Callable, Hashable, Sequence
from dataclasses import dataclass, replace
from typing import Any

import numpy as np
from dask.task_spec import Alias, List, Task, TaskRef

from strcol._core import sampling
from strcol._core.options import Keep, Options
from strcol._dask import blocks
from strcol._dask.blocks import Block
from strcol._verbs.distinct import distinct as distinct_rows
from strcol._verbs.top_k import top_k as first_rows

# `top_k` joins the winners of this many partitions at a time.
_TOP_K_FAN_IN = 8


@dataclass(frozen=True)
class _Selection:
    """The rows that a verb returns for any of these arguments."""

    verb: Callable[..., Any]
    arguments: Sequence[Any]
    options: Options


class Graph:
    """The tasks of one expression."""

    def __init__(self, name: str) -> None:
        self._name = name
        self._tasks: dict[Hashable, Any] = {}

    def add(self, function: Callable[..., Any], *args: Any, **kwargs: Any) -> TaskRef:
        key = (f"{function.__name__.strip('_')}-{self._name}", len(self._tasks))
        self._tasks[key] = Task(key, function, *args, **kwargs)
        return TaskRef(key)

    def finish(self, outputs: Sequence[TaskRef]) -> dict[Hashable, Any]:
        keys = [(self._name, number) for number in range(len(outputs))]
        aliases = {key: Alias(key, output.key) for key, output in zip(keys, outputs, strict=True)}
        return self._tasks | aliases


def sort(graph: Graph, parts: list[TaskRef], options: Options, count: int) -> list[TaskRef]:
    starts, rows = _numbered(graph, parts)
    return _sort_blocks(graph, rows, starts, options, count)


def distinct(
    graph: Graph, parts: list[TaskRef], options: Options, count: int, keep: Keep
) -> list[TaskRef]:
    """Bring equal keys together, keep one row of each, and send those back into input order."""
    rows = _numbered(graph, parts)[1]
    # The first and the last row of a key are enough to show that it repeats.
    ends = ["first", "last"] if keep == "none" else [keep]
    thin, settle = (_Selection(distinct_rows, it, options) for it in (ends, [keep]))
    kept = _by_group(graph, rows, options, count, thin, settle)
    starts = _row_starts(graph, kept)
    samples = [graph.add(_sample_numbers, block, starts, n, count) for n, block in enumerate(kept)]
    cuts = graph.add(_number_cuts, List(*samples), count)
    by_number = [graph.add(_address_by_number, block, cuts) for block in kept]
    return [graph.add(_restore_order, each) for each in _exchange(graph, by_number, count)]


def top_k_per(
    graph: Graph, parts: list[TaskRef], options: Options, count: int, k: int
) -> list[TaskRef]:
    """Groups may be as many as the rows, so the winners are never brought to one worker."""
    groups = Options(options.per, engine=options.engine, device=options.device)
    keep = _Selection(first_rows, [k], options)
    kept = _by_group(graph, _numbered(graph, parts)[1], groups, count, keep, keep)
    return _sort_blocks(graph, kept, _row_starts(graph, kept), options, count)


def top_k(
    graph: Graph, parts: list[TaskRef], options: Options, count: int, k: int
) -> list[TaskRef]:
    """Only neighbours are joined, so ties stay in input order."""
    winners = [graph.add(_top_k, List(part), options, k) for part in parts]
    while len(winners) > count:
        groups = _groups(winners, _TOP_K_FAN_IN)
        winners = [graph.add(_top_k, group, options, k) for group in groups]
    return winners


def renumber(graph: Graph, parts: list[TaskRef]) -> list[TaskRef]:
    starts = _row_starts(graph, parts)
    return [graph.add(_renumber, part, starts, n) for n, part in enumerate(parts)]


def recut(graph: Graph, parts: list[TaskRef], like: list[TaskRef]) -> list[TaskRef]:
    """The same rows in partitions as long as those of `like`. They must fit one worker."""
    whole, starts = graph.add(blocks.concat, List(*parts)), _row_starts(graph, like)
    return [graph.add(_piece, whole, starts, n) for n in range(len(like))]


def _numbered(graph: Graph, parts: list[TaskRef]) -> tuple[TaskRef, list[TaskRef]]:
    starts = _row_starts(graph, parts)
    return starts, [graph.add(_number, part, starts, n) for n, part in enumerate(parts)]


def _sort_blocks(
    graph: Graph, rows: list[TaskRef], starts: TaskRef, options: Options, count: int
) -> list[TaskRef]:
    if count == 1:
        return [graph.add(blocks.merge, List(*rows), options)]
    cuts = _cuts(graph, rows, starts, options, count)
    addressed = [graph.add(blocks.address, block, cuts, options) for block in rows]
    return [graph.add(blocks.merge, each, options) for each in _exchange(graph, addressed, count)]


def _by_group(
    graph: Graph,
    rows: list[TaskRef],
    groups: Options,
    count: int,
    thin: _Selection,
    settle: _Selection,
) -> list[TaskRef]:
    """Thin each partition, so that no common key fills a worker; then settle each group whole."""
    thinned = [graph.add(_select, List(block), thin) for block in rows]
    cuts = _cuts(graph, thinned, _row_starts(graph, thinned), groups, count)
    cuts = graph.add(_before_ties, cuts)
    by_key = [graph.add(blocks.address, block, cuts, groups) for block in thinned]
    return [graph.add(_select, each, settle) for each in _exchange(graph, by_key, count)]


def _row_starts(graph: Graph, parts: list[TaskRef]) -> TaskRef:
    """The number of each partition's first row, and then the count of all rows."""
    return graph.add(_running_total, List(*(graph.add(len, part) for part in parts)))


def _cuts(
    graph: Graph, rows: list[TaskRef], starts: TaskRef, options: Options, count: int
) -> TaskRef:
    samples = [graph.add(_sample, block, starts, n, options, count) for n, block in enumerate(rows)]
    return graph.add(blocks.choose_cuts, List(*samples), options, count)


def _exchange(graph: Graph, addressed: list[TaskRef], count: int) -> list[List]:
    """Deliver rows to their targets. Returns the blocks that make up each of `count` partitions."""
    ways = blocks.fan_out(count)

    def deliver(pieces: list[TaskRef], targets: range, group_size: int) -> list[List]:
        if len(targets) == 1:
            return [List(*pieces)]
        if group_size > 1:
            # Neighbours in nearly sorted data have the same targets, and would pile up in a group.
            pieces = random.Random(0).sample(pieces, len(pieces))
        spans = blocks.divide(targets, ways)
        splits = [graph.add(blocks.split, group, spans) for group in _groups(pieces, group_size)]
        return [
            partition
            for n, span in enumerate(spans)
            for partition in deliver(
                [graph.add(operator.getitem, split, n) for split in splits], span, len(spans)
            )
        ]

    return deliver(addressed, range(count), 1)


def _groups(tasks: list[TaskRef], size: int) -> list[List]:
    return [List(*tasks[start : start + size]) for start in range(0, len(tasks), size)]


def _running_total(lengths: list[int]) -> list[int]:
    return [0, *itertools.accumulate(lengths)]


def _number(part: Any, starts: list[int], n: int) -> Block:
    return Block.of(part, starts[n])


def _sample(block: Block, starts: list[int], n: int, options: Options, count: int) -> Block:
    return block.keys(options).take(_sampled_rows(starts, n, count))


def _sample_numbers(block: Block, starts: list[int], n: int, count: int) -> blocks.Integers:
    return block.numbers[_sampled_rows(starts, n, count)]


def _sampled_rows(starts: list[int], n: int, count: int) -> blocks.Integers:
    """Sampling by row number gives the same cuts however Dask regroups the input partitions."""
    stride = max(1, starts[-1] // (count * blocks.SAMPLES_PER_PARTITION))
    return sampling.sample_part(starts[n], starts[n + 1], stride)


def _before_ties(cuts: Block) -> Block:
    return replace(cuts, numbers=np.full(len(cuts), -1))


def _select(pieces: list[Block], selection: _Selection) -> Block:
    block, options = blocks.join(pieces), selection.options
    by_number = block.input_order()
    keys = blocks.take(blocks.keys_of(block.data, options), by_number)
    is_kept = np.zeros(len(block), np.bool_)
    for argument in selection.arguments:
        is_kept[blocks.rows_kept(selection.verb, keys, argument, options)] = True
    return block.take(by_number[is_kept])


def _number_cuts(samples: list[blocks.Integers], count: int) -> blocks.Integers:
    """The rows that are left may all come from the start of the input."""
    numbers = np.sort(np.concatenate(samples))
    return numbers[blocks.cut_ranks(len(numbers), count)]


def _address_by_number(block: Block, cuts: blocks.Integers) -> Block:
    return replace(block, targets=cuts.searchsorted(block.numbers, "right").astype(np.int32))


def _restore_order(pieces: list[Block]) -> Any:
    block = blocks.join(pieces)
    return blocks.take(block.data, block.input_order())


def _top_k(parts: list[Any], options: Options, k: int) -> Any:
    parts = [part for part in parts if not blocks.is_blank(part)] or parts
    return first_rows(blocks.concat(parts), k, options)


def _piece(whole: Any, starts: list[int], n: int) -> Any:
    """The last piece takes any rows that are over, so that they are noticed."""
    return whole.iloc[starts[n] : starts[n + 1] if n + 2 < len(starts) else None]


def _renumber(part: Any, starts: list[int], n: int) -> Any:
    part = part.reset_index(drop=True)
    part.index = part.index + starts[n]
    return part
