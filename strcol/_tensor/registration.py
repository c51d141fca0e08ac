"""What torch must be told about `StringColumn`, to trace, export, load and batch it."""

import functools
import json
import operator
from collections.abc import Iterable, Sequence
from multiprocessing.reduction import ForkingPickler
from typing import Any, TypeVar

import torch

from strcol._interop.torch.private import default_collate_fn_map, pytree
from strcol._tensor import loading, sending

Column = TypeVar("Column")
_BUFFERS = ("offsets", "data", "mask")
_CONTEXT = ("max_bytes", "mask_offset", "_binary")


def register(cls: type[Column]) -> type[Column]:
    # Saved programs and pickles name the class by its public path, which will not move.
    cls.__module__ = "strcol"
    pytree.register_pytree_node(
        cls,
        _flatten,
        functools.partial(unflatten, cls),
        serialized_type_name="strcol.StringColumn",
        to_dumpable_context=json.dumps,
        from_dumpable_context=lambda saved: _SavedContext(json.loads(saved)),
        flatten_with_keys_fn=_flatten_with_keys,
    )
    torch.serialization.add_safe_globals([cls])
    default_collate_fn_map[cls] = loading.collate
    ForkingPickler.register(
        cls, lambda column: (unflatten, (cls, sending.buffers_of(column), _flatten(column)[1]))
    )
    return cls


def unflatten(cls: type[Column], leaves: Iterable[Any], context: Sequence[Any]) -> Column:
    """Skip the constructor's checks: torch also builds trees of shapes and of placeholders."""
    column = object.__new__(cls)
    # Strict export traces this, and the Dynamo of torch 2.11 cannot update `vars(column)`.
    for name, value in zip(_BUFFERS + _CONTEXT, (*leaves, *context), strict=False):
        object.__setattr__(column, name, value)
    return column


def _flatten(column: Any) -> tuple[list[Any], list[Any]]:
    """The context is what an exported program is fixed to.

    torch passes None as a constant that it never checks, so without the last entry a program
    would ignore a batch's nulls.
    """
    context = [column.max_bytes, column.mask_offset, column._binary, column.mask is not None]
    return [column.offsets, column.data, column.mask], context


def _flatten_with_keys(column: Any) -> tuple[list[tuple[Any, Any]], list[Any]]:
    buffers, context = _flatten(column)
    return list(zip(map(pytree.GetAttrKey, _BUFFERS), buffers, strict=True)), context


class _SavedContext(list[Any]):
    """Programs that were saved in format 1 lack the last entry, and match on the others."""

    def __eq__(self, other: object) -> bool:
        return isinstance(other, list) and all(map(operator.eq, self, other))

    def __ne__(self, other: object) -> bool:
        return not self == other
