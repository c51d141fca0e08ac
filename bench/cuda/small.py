"""Columns of up to 40,000 rows, where launches and read-backs are most of the time."""

from __future__ import annotations

import functools
from collections.abc import Callable, Iterator
from functools import partial
from typing import Any

import torch
from torch import Tensor

import strcol
from bench import columns, names
from bench.cuda import contenders, data, prior, rapids, stand_in
from bench.cuda.contenders import Check, compiled
from bench.cuda.data import Packed
from bench.harness import Case, Contender, Settings, Trial, Unavailable, size_label

BANK_ROWS = 40_000
SELECTED_SHARE = 8  # one row in eight: 5,000
ROWS_AND_BYTES = ((32, 7), (1_000, 14), (5_000, 28), (40_000, 7), (40_000, 56))


def cases(settings: Settings) -> Iterator[Case]:
    for work, build in (("sort", _bank_sort), ("select 5,000", _take), ("select by mask", _select)):
        yield Case(work, columns.REBUILT_JOB, size_label(BANK_ROWS), partial(build, settings))
    for rows, longest in ROWS_AND_BYTES:
        trial = partial(_random_sort, settings.scaled(rows), longest, settings.device)
        yield Case("sort", f"random, up to {longest} bytes", size_label(rows), trial)


def _bank_job(settings: Settings) -> Packed:
    contenders.start_afresh()
    return data.from_arrow(columns.bank_job(settings.scaled(BANK_ROWS)), settings.device)


def _some_rows(column: Packed) -> Tensor:
    """Distinct positions, in no order."""
    chosen = columns.seeded().permutation(column.rows)[: column.rows // SELECTED_SHARE]
    return torch.tensor(chosen, device=column.data.device)


def _ours(
    call: Callable[..., Any], is_right: Check, column: Packed, *more: Tensor
) -> list[Contender]:
    """One `StringColumn` call: eager, replayed from a CUDA graph, and compiled."""
    arguments: list[Any] = [contenders.as_strcol(column), *more]

    @functools.cache
    def captured() -> Callable[..., Any]:
        if not column.data.is_cuda:
            raise Unavailable("a CUDA graph needs a GPU")
        return strcol.capture(call, *arguments)

    compiled_call = compiled(call, column.data.device.type)
    return [
        Contender(names.EAGER, partial(call, *arguments), is_right),
        Contender(names.GRAPH, lambda: captured()(*arguments), is_right),
        Contender(names.COMPILED, partial(compiled_call, *arguments), is_right),
    ]


def _sorts(column: Packed) -> list[Contender]:
    is_right = data.equals(data.gather(column, data.stable_order(column)))
    entered = [
        *_ours(lambda strings: strings.sort(), is_right, column),
        *contenders.prior_sorts(column, is_right),
        contenders.cudf_sort(column, is_right),
    ]
    if rapids.has_cudf(column.data.device.type):
        behind_operator = partial(compiled(rapids.sort_behind_operator, "cuda"), column)
        entered.append(Contender("cuDF operator compiled", behind_operator, is_right))
    return entered + contenders.limits(column)


def _bank_sort(settings: Settings) -> Trial:
    column = _bank_job(settings)
    return Trial(column.rows, column.nbytes, _sorts(column))


def _random_sort(rows: int, longest: int, device: str) -> Trial:
    contenders.start_afresh()
    column = data.random_letters(rows, device, longest // 2, longest)
    # Each compilation takes seconds, so strcol is compiled only for the Bank column.
    entered = [each for each in _sorts(column) if each.name != names.COMPILED]
    return Trial(column.rows, column.nbytes, entered)


def _take(settings: Settings) -> Trial:
    column = _bank_job(settings)
    positions = _some_rows(column)
    is_right = data.equals(data.gather(column, positions))
    bounded, exact = (column, positions, column.max_bytes()), (column, positions)
    rivals = {
        names.PRIOR_EAGER: partial(prior.take, *bounded),
        names.PRIOR_COMPILED: partial(compiled(prior.take, settings.device), *bounded),
        "exact compaction eager": partial(prior.exact_compaction, *exact),
        "exact compaction compiled": partial(
            compiled(prior.exact_compaction, settings.device), *exact
        ),
    }
    entered = _ours(lambda strings, rows: strings.take(rows), is_right, column, positions)
    entered += [Contender(name, run, is_right) for name, run in rivals.items()]
    if rapids.has_cudf(settings.device):
        direct = partial(rapids.take, rapids.wrap(column), rapids.wrap_vector(positions.int()))
        entered.append(contenders.through_cudf(direct, is_right))
    else:
        gather = partial(stand_in.take, column, positions.int())
        entered.append(Contender(names.STAND_IN, gather, is_right))
    return Trial(column.rows, column.nbytes, entered)


def _select(settings: Settings) -> Trial:
    column = _bank_job(settings)
    mask = column.data.new_zeros(column.rows, dtype=torch.bool)
    mask[_some_rows(column)] = True
    is_right = data.equals(data.gather(column, mask.nonzero().flatten()))

    def starts_right(result: tuple[strcol.StringColumn, Tensor]) -> bool:
        padded, count = result
        return is_right(Packed(padded.offsets[: int(count) + 1], padded.data))

    rivals: dict[str, Callable[[], Packed]] = {
        "exact compaction eager": lambda: prior.exact_compaction(column, mask.nonzero().flatten()),
        "cuda.compute.select": partial(rapids.compute_select, column, mask),
    }
    entered = _ours(lambda strings, keep: strings.select(keep), starts_right, column, mask)
    entered += [Contender(name, run, is_right) for name, run in rivals.items()]
    if rapids.has_cudf(settings.device):
        direct = partial(rapids.select, rapids.wrap(column), rapids.wrap_vector(mask))
        entered.append(contenders.through_cudf(direct, is_right))
    return Trial(column.rows, column.nbytes, entered)
