"""The primitives as Triton kernels. `reference` documents each one, and gives the same results.

Addresses are 64-bit, and no result depends on the order in which a kernel's programs run. Loops
with a run-time count are `while` loops, since Triton 3.6's interpreter fails on `range` there.
"""

from strcol._tensor.triton.dictionary import claim_slots, match_slots
from strcol._tensor.triton.gather import copy_bytes, plan_gather
from strcol._tensor.triton.keys import merge_tiles, pack, sort_tiles
from strcol._tensor.triton.partition import partition
from strcol._tensor.triton.ties import common_prefixes, compare, mark_runs, merge_runs, pack_ties

__all__ = [
    "claim_slots",
    "common_prefixes",
    "compare",
    "copy_bytes",
    "mark_runs",
    "match_slots",
    "merge_runs",
    "merge_tiles",
    "pack",
    "pack_ties",
    "partition",
    "plan_gather",
    "sort_tiles",
]
