"""Eager calls on CPU tensors, where reading a value is free and a torch operator is not.

The work goes to NumPy and Arrow. numba is started only by work that repays its start-up.
"""

from strcol._kernels.cpu_tensors.copying import concatenate, gather
from strcol._kernels.cpu_tensors.layout import checked
from strcol._kernels.cpu_tensors.matching import (
    are_few_words,
    bisect_each,
    compare,
    index_in,
    isin,
    startswith,
    word_ids,
)
from strcol._kernels.cpu_tensors.ordering import argsort, sort

__all__ = [
    "are_few_words",
    "argsort",
    "bisect_each",
    "checked",
    "compare",
    "concatenate",
    "gather",
    "index_in",
    "isin",
    "sort",
    "startswith",
    "word_ids",
]
