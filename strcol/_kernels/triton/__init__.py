"""The primitives as Triton kernels. `reference` documents each one, and gives the same results.

Byte addresses are 64-bit, and no result depends on the order in which a kernel's programs run.
"""

from strcol._kernels.triton.dictionary import claim_slots, first_places, match_slots
from strcol._kernels.triton.gather import gather
from strcol._kernels.triton.packing import pack
from strcol._kernels.triton.partition import partition
from strcol._kernels.triton.ties import (
    common_prefixes,
    compare,
    mark_runs,
    merge_runs,
    pack_ties,
    sort_runs,
)
from strcol._kernels.triton.tiles import merge_tiles, sort_tiles
