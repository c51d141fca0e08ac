"""How columns and vocabularies travel to another process.

torch sends a tensor by moving it to shared memory, and frees the block where it was. A queue does
that on a thread of its own, while a call may be reading that block. So only copies are sent.
"""

import pickle
from collections.abc import Callable, Sequence
from multiprocessing.context import get_spawning_popen
from typing import Any

import torch
from numpy.typing import NDArray
from torch import Tensor
from torch.utils.weak import WeakIdKeyDictionary

from strcol._core import tuning
from strcol._core.strings import Strings
from strcol._tensor import exchange

# Shared copies, each under what it must last as long as.
_kept: Any = WeakIdKeyDictionary()  # type: ignore[no-untyped-call]


def buffers_of(column: Any) -> Sequence[Any]:
    """What to pickle in place of its offsets, data and mask."""
    strings: Strings[Tensor] = column._strings
    if all(map(_stays_in_place, strings[:3])):
        return strings[:3]
    return _copies(column, lambda: exchange.own_part(strings.map(Tensor.numpy))[:3])


def reduce_module(names: Sequence[str], module: torch.nn.Module) -> tuple[Any, ...]:
    """As pickle would, with copies of these buffers."""

    def sent(buffer: Tensor) -> Any:
        return buffer if _stays_in_place(buffer) else _copies(buffer, lambda: [buffer.numpy()])[0]

    reduced: Any = module.__reduce_ex__(pickle.DEFAULT_PROTOCOL)
    make, arguments, state, *_ = reduced
    buffers = state["_buffers"] | {name: sent(module.get_buffer(name)) for name in names}
    return make, arguments, state | {"_buffers": buffers}


def _stays_in_place(buffer: Tensor | None) -> bool:
    return buffer is None or not buffer.is_cpu or buffer.is_shared()


def _copies(owner: object, view: Callable[[], Sequence[NDArray[Any] | None]]) -> Sequence[Any]:
    """Small ones go as bytes, since each shared buffer holds a file descriptor open."""
    if (copies := _kept.get(owner)) is None:
        arrays = view()
        if sum(it.nbytes for it in arrays if it is not None) < tuning.CPU_SHARED_MIN_BYTES:
            return [None if it is None else _AsBytes(it) for it in arrays]
        copies = [None if it is None else torch.from_numpy(it).share_memory_() for it in arrays]
        copies = _kept.setdefault(owner, copies)
    if process := get_spawning_popen():  # It opens them later, when their owner may be gone.
        _kept.setdefault(process, []).append(copies)
    return copies


class _AsBytes:
    """Unpickles as a tensor."""

    def __init__(self, array: NDArray[Any]) -> None:
        self._array = array

    def __reduce__(self) -> tuple[Any, ...]:
        return torch.from_numpy, (self._array,)
