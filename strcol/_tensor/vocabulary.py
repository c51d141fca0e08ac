"""`Vocabulary`: strings to ids, inside a model."""

from __future__ import annotations

import operator
from collections.abc import Iterable
from functools import partial
from multiprocessing.reduction import ForkingPickler
from typing import Any

import torch
from torch import Tensor

from strcol._core import tuning
from strcol._core.strings import Strings
from strcol._interop.torch import tensors
from strcol._kernels import cpu_tensors, dispatch, predicates, trie
from strcol._tensor import arguments, ranking, sending
from strcol._tensor.column import StringColumn

_BUFFERS = ("offsets", "data", "unknown", "_trie", "_ids")


class Vocabulary(torch.nn.Module):
    """A module that maps each row of a `StringColumn` to its int64 position in `values`.

    Matches are exact, byte for byte. If the words or the column have at most 56 bytes, a call
    reads nothing back, and compiles and exports to one graph of ATen operators. Otherwise it
    compiles behind registered operators.

    The module follows `.to()`. Its `state_dict()` holds the words and `unknown`, and loads into a
    vocabulary of any size.

    Parameters
    ----------
    values
        The words: a column, or str or bytes values. None may repeat or be null.
    unknown
        The id of a null, and of a value that is not among the words.

    Examples
    --------
    >>> import strcol
    >>> vocabulary = strcol.Vocabulary(["pear", "fig"], unknown=2)
    >>> vocabulary(strcol.StringColumn.from_list(["fig", None, "kiwi", "pear"]))
    tensor([1, 2, 2, 0])
    """

    __module__ = "strcol"  # A saved model names the class by its public path, which will not move.

    offsets: Tensor
    data: Tensor
    unknown: Tensor
    _trie: Tensor
    _ids: Tensor

    def __init__(self, values: StringColumn | Iterable[str | bytes], unknown: int = -1) -> None:
        super().__init__()
        if isinstance(unknown, bool) or not hasattr(unknown, "__index__"):
            raise TypeError(f"unknown must be an int, such as len(values), not {unknown!r}")
        words = values if isinstance(values, StringColumn) else StringColumn.from_list(values)
        _check_words(words)
        words = words.compact()
        self.register_buffer("offsets", words.offsets.long())
        self.register_buffer("data", words.data)
        self.register_buffer("unknown", self.offsets.new_tensor(operator.index(unknown)))
        self._index_words()

    def forward(self, column: StringColumn) -> Tensor:
        """int64 [rows]: each row's position among the words, or `unknown`."""
        if not isinstance(column, StringColumn):
            raise TypeError(
                f"a Vocabulary takes a StringColumn, not {type(column).__name__}; "
                "StringColumn.from_list(values) makes one"
            )
        arguments.check_device("the vocabulary", self.data, column.data)
        strings = column._strings
        if self._suits_trie(strings):
            rows, found = trie.find(self._trie, predicates.keys(strings, self._width))
            return torch.where(found, self._ids[rows], self.unknown)
        find = cpu_tensors.word_ids if dispatch.is_on_host(strings.data) else ranking.index_in
        ids = find(strings, self._words._strings)
        return torch.where(ids < 0, self.unknown, ids)

    def __len__(self) -> int:
        return self.offsets.shape[0] - 1

    def extra_repr(self) -> str:
        return f"words={len(self)}, max_bytes={self._max_bytes}"

    def _load_from_state_dict(self, state: dict[str, Any], prefix: str, *others: Any) -> None:
        """torch copies a state into the buffers, and would refuse one of another size.

        All are new, since an earlier `state_dict()` or another process may share the old ones.
        """
        names = [name for name in ("offsets", "data") if prefix + name in state]
        if any(state[prefix + name].is_floating_point() for name in names):
            raise TypeError(
                f"{prefix}offsets and {prefix}data spell a Vocabulary's words, which floats may "
                "have changed; average or cast only the floating-point entries of a state"
            )
        self.unknown = self.unknown.clone()
        for name in names:
            setattr(self, name, getattr(self, name).new_empty(state[prefix + name].shape))
        super()._load_from_state_dict(state, prefix, *others)
        if names:
            self._index_words()

    @property
    def _words(self) -> StringColumn:
        return StringColumn(self.offsets, self.data, max_bytes=self._max_bytes)

    def _index_words(self) -> None:
        """The trie is left out of the state, so that a saved model does not depend on its form."""
        self._max_bytes = tensors.measured(Strings(self.offsets, self.data, None, 0, 0)).max_bytes
        self._width = min(self._max_bytes, tuning.STATIC_MAX_BYTES)
        ids = self._words.argsort()
        entries = trie.build(predicates.keys(self._words._strings, self._width)[:, ids])
        self.register_buffer("_ids", ids, persistent=False)
        self.register_buffer("_trie", entries, persistent=False)

    def _suits_trie(self, strings: Strings[Tensor]) -> bool:
        """The trie holds only the start of long words."""
        if dispatch.is_on_host(strings.data) and cpu_tensors.are_few_words(len(self), strings.rows):
            return False
        is_whole = self._max_bytes == self._width
        return 0 < self._trie.shape[0] <= trie.MAX_ENTRIES and (
            is_whole or strings.max_bytes <= self._width
        )


ForkingPickler.register(Vocabulary, partial(sending.reduce_module, _BUFFERS))


def _check_words(words: StringColumn) -> None:
    codes, uniques, count = words.factorize()
    if (codes < 0).any():
        raise ValueError(
            f"values has a null at position {int(codes.argmin())}; "
            "leave it out, since a null always gets the id `unknown`"
        )
    if count < len(words):
        code = int(codes.bincount().argmax())
        first, second = (codes == code).nonzero()[:2, 0].tolist()
        raise ValueError(
            f"values repeats {uniques[code]!r}, at positions {first} and {second}; "
            "give each word once, as dict.fromkeys(values) does"
        )
