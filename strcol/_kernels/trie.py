"""An exact look-up of packed keys, with one `torch.searchsorted` for each four bytes.

Each level of the trie has an int64 for each key of a sorted table. Its low half is the key's next
four bytes. Its high half is the entry, counted from 1, at which the level before first has the same
bytes so far:

    key          level 0        level 1
    "applepie"   1:  0 | appl   4:  1 | epie
    "pear"       2:  0 | pear   5:  2 | ....
    "pearl"      3:  0 | pear   6:  2 | l...

So the entries are sorted, and each search gives the high half for the next. Nothing is hashed, and
a graph's size does not depend on the table's. The levels are searched as one tensor because on
CUDA, the Inductor of torch 2.11 ignores the offset of a view that it searches.
"""

import torch
from torch import Tensor

MAX_ENTRIES = 2**31 - 1


def build(keys: Tensor) -> Tensor:
    """int64 [levels * rows], from `predicates.keys` in sorted order."""
    levels, parents = [], torch.zeros_like(keys[0])
    for number, digits in enumerate(_digits(keys)):
        level = (parents << 32) | digits
        parents = torch.searchsorted(level, level) + (number * level.shape[0] + 1)
        levels.append(level)
    return torch.cat(levels)


def find(entries: Tensor, keys: Tensor) -> tuple[Tensor, Tensor]:
    """For each key, a row of the table, and whether they are equal. The table is not empty."""
    places, found = torch.full_like(keys[0], -1), torch.ones_like(keys[0], dtype=torch.bool)
    by_level = _digits(keys)
    for digits in by_level:
        wanted = ((places + 1) << 32) | digits
        places = torch.searchsorted(entries, wanted).clamp(max=entries.shape[0] - 1)
        found = found & (entries[places] == wanted)
    return places % (entries.shape[0] // len(by_level)), found


def _digits(keys: Tensor) -> list[Tensor]:
    """The unsigned halves of each word, and then the length."""
    *words, sizes = keys.unbind()
    return [half for word in words for half in ((word >> 32) + 2**31, word & 2**32 - 1)] + [sizes]
