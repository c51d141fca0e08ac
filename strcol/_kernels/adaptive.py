"""The adaptive sort: stable, for any length, and only as much work as the data needs."""

from torch import Tensor

from strcol._core import sampling, tuning
from strcol._core.order import Key, Order
from strcol._core.strings import Strings
from strcol._kernels import comparing, rounds, static
from strcol._kernels.on_tensors import TorchKernels


def argsort(kernels: TorchKernels, strings: Strings[Tensor], order: Order) -> Tensor:
    key = Key(strings, order)
    if comparing.is_sorted(kernels, [key]):
        return kernels.arange(strings.rows)
    if shows_few_values(kernels, key) and (dictionary := kernels.encode(strings)) is not None:
        values = kernels.gather(strings, dictionary.examples)
        return kernels.sort_codes(dictionary, _sort_by_bytes(values, order))
    return _sort_by_bytes(strings, order)


def shows_few_values(kernels: TorchKernels, key: comparing.NativeKey) -> bool:
    rows = comparing.count(key)
    if rows < tuning.DICTIONARY_MIN_ROWS:
        return False
    counts = comparing.sample_counts(kernels, key, min(tuning.SAMPLE_ROWS, -(-rows // 32)))
    return sampling.shows_few_values(counts, rows, tuning.FEW_VALUES)


def _sort_by_bytes(strings: Strings[Tensor], order: Order) -> Tensor:
    is_one_word = strings.max_bytes < 8
    return (static if is_one_word or static.is_quicker(strings) else rounds).argsort(strings, order)
