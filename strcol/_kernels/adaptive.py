"""The adaptive sort: stable, for any length, and only as much work as the data needs."""

from torch import Tensor

from strcol._core import tuning
from strcol._core.order import Key, Order
from strcol._core.strings import Strings
from strcol._kernels import comparing, rounds, static
from strcol._kernels.on_tensors import TorchKernels


def argsort(kernels: TorchKernels, strings: Strings[Tensor], order: Order) -> Tensor:
    if comparing.is_sorted(kernels, [Key(strings, order)]):
        return kernels.arange(strings.rows)
    if strings.rows < tuning.GPU_DICTIONARY_MIN_ROWS or not (dictionary := kernels.encode(strings)):
        return _sort_by_bytes(strings, order)
    examples, is_short = dictionary.examples, strings.max_bytes <= tuning.STATIC_MAX_BYTES
    # For short values, room to spare costs less than reading their size back.
    room = len(examples) * strings.max_bytes if is_short else None
    values = static.gather(strings, examples, room)
    return kernels.sort_codes(dictionary, _sort_by_bytes(values, order))


def _sort_by_bytes(strings: Strings[Tensor], order: Order) -> Tensor:
    is_one_word = strings.max_bytes < 8
    return (static if is_one_word or static.is_quicker(strings) else rounds).argsort(strings, order)
