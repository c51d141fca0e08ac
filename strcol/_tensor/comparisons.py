"""Comparing a column with a constant, or row by row with another. A null gives False."""

from collections.abc import Callable, Sequence
from typing import TypeAlias

import torch
from torch import Tensor

from strcol._core.strings import Strings
from strcol._interop.torch import tensors
from strcol._kernels import checks, cpu_tensors, dispatch, predicates
from strcol._tensor import ranking, selection

Operand: TypeAlias = Strings[Tensor] | bytes

# Under Arrow's name for it, each relation in terms of "less" and "equal".
_RELATIONS: dict[str, Callable[[Tensor, Tensor], Tensor]] = {
    "equal": lambda less, equal: equal,
    "not_equal": lambda less, equal: ~equal,
    "less": lambda less, equal: less,
    "less_equal": lambda less, equal: less | equal,
    "greater": lambda less, equal: ~(less | equal),
    "greater_equal": lambda less, equal: ~less,
}


def compare(strings: Strings[Tensor], other: Operand, relation: str) -> Tensor:
    if dispatch.is_on_host(strings.data):
        return cpu_tensors.compare(strings, other, relation)
    if not isinstance(other, Strings):
        less, equal = predicates.compare(strings, tuple(other))
        return _unless_null(strings, _RELATIONS[relation](less, equal))
    less, equal = predicates.compare_keys(*ranking.joint_keys(strings, other))
    return _unless_null(strings, _unless_null(other, _RELATIONS[relation](less, equal)))


def startswith(strings: Strings[Tensor], prefix: Operand) -> Tensor:
    if isinstance(prefix, Strings):
        return _unless_null(strings, compare(_cut_to(strings, prefix), prefix, "equal"))
    if dispatch.is_on_host(strings.data):
        return cpu_tensors.startswith(strings, prefix)
    return _unless_null(strings, predicates.startswith(strings, tuple(prefix)))


def isin(strings: Strings[Tensor], values: Sequence[bytes]) -> Tensor:
    if dispatch.is_on_host(strings.data):
        return cpu_tensors.isin(strings, values)
    return _unless_null(strings, predicates.isin(strings, [tuple(value) for value in values]))


def _cut_to(strings: Strings[Tensor], other: Strings[Tensor]) -> Strings[Tensor]:
    """Shorten each row to the length of `other`'s: split it in two there, and gather the heads."""
    checks.require_layout(strings)
    starts, sizes = strings.offsets[:-1], tensors.sizes(strings).minimum(tensors.sizes(other))
    offsets = torch.cat([torch.stack([starts, starts + sizes], 1).flatten(), strings.offsets[-1:]])
    halves = Strings(offsets, strings.data, None, 0, other.max_bytes)
    heads = 2 * torch.arange(strings.rows, device=starts.device)
    return selection.gather(halves, heads, selection.room_for(other, other.rows))


def _unless_null(strings: Strings[Tensor], flags: Tensor) -> Tensor:
    valid = tensors.is_valid(strings)
    return flags if valid is None else flags & valid
