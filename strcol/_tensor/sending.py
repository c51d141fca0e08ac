"""How columns and vocabularies travel to another process.

torch sends a tensor by moving it to shared memory, and frees the block where it was. A queue does
that on a thread of its own, while a call may be reading that block. So only copies are sent.
"""

import pickle
from collections.abc import Iterable
from typing import Any

import torch
from torch import Tensor
from torch.utils.weak import WeakIdKeyDictionary

from strcol._core import tuning
from strcol._core.strings import Strings
from strcol._tensor import exchange

# A column keeps its copy, so that it is made once, and outlasts the start of a spawned process.
_shared_copies: Any = WeakIdKeyDictionary()  # type: ignore[no-untyped-call]


def reduce_column(column: Any) -> tuple[Any, ...]:
    """A small one goes as bytes, since each shared buffer holds a file descriptor open."""
    strings = _shared_copies.get(column) or column._strings
    if not _stay_in_place(strings[:3]):
        strings = exchange.own_part(strings.map(Tensor.numpy))
        if strings.offsets.nbytes + strings.data.nbytes >= tuning.CPU_SHARED_MIN_BYTES:
            copy = strings.map(lambda it: torch.from_numpy(it).share_memory_())
            strings = _shared_copies.setdefault(column, copy)
    return _column, (type(column), tuple(strings), column._binary)


def reduce_module(module: torch.nn.Module) -> Any:
    if _stay_in_place(module.buffers()):
        return module.__reduce_ex__(pickle.DEFAULT_PROTOCOL)
    return pickle.loads, (pickle.dumps(module),)


def _stay_in_place(buffers: Iterable[Tensor | None]) -> bool:
    return all(it is None or not it.is_cpu or it.is_shared() for it in buffers)


def _column(cls: Any, fields: tuple[Any, ...], binary: bool) -> Any:
    strings = Strings(*fields).map(lambda it: torch.as_tensor(it, device=it.device))
    return cls._of(strings, binary=binary)
