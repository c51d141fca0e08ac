"""The primitives as Triton kernels. `reference` documents each one, and gives the same results.

Byte addresses are 64-bit, and no result depends on the order in which a kernel's programs run.
"""

from strcol._tensor.triton.dictionary import claim_slots, match_slots
from strcol._tensor.triton.gather import gather
from strcol._tensor.triton.keys import pack
from strcol._tensor.triton.partition import partition
from strcol._tensor.triton.ties import (
    common_prefixes,
    compare,
    mark_runs,
    merge_runs,
    pack_ties,
    sort_runs,
)
from strcol._tensor.triton.tiles import merge_tiles, sort_tiles

__all__ = [
    "claim_slots",
    "common_prefixes",
    "compare",
    "gather",
    "mark_runs",
    "match_slots",
    "merge_runs",
    "merge_tiles",
    "pack",
    "pack_ties",
    "partition",
    "sort_runs",
    "sort_tiles",
]
