"""The primitives as Triton kernels. `reference` documents each one, and gives the same results.

Byte addresses are 64-bit. Only the order in which ties are listed depends on how programs are run.
"""

from strcol._kernels.triton.comparing import compare
from strcol._kernels.triton.dictionary import claim_slots, first_places, match_slots
from strcol._kernels.triton.gather import gather
from strcol._kernels.triton.packing import pack
from strcol._kernels.triton.partition import partition
from strcol._kernels.triton.ties import pack_ties, sort_small_ties, split_ties
from strcol._kernels.triton.tiles import merge_tiles, sort_tiles
