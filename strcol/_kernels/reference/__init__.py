"""The primitives in plain torch: what compiled graphs hold, and what Triton's must equal."""

from strcol._kernels.reference.comparing import compare
from strcol._kernels.reference.dictionary import claim_slots, first_places, match_slots
from strcol._kernels.reference.gather import gather, partition
from strcol._kernels.reference.packing import merge_tiles, pack, sort_tiles
from strcol._kernels.reference.ties import pack_ties, sort_small_ties, split_ties
