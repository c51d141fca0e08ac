"""The primitives in plain torch: what compiled graphs hold, and what Triton's must equal."""

from strcol._tensor.reference.dictionary import claim_slots, match_slots
from strcol._tensor.reference.gather import gather, partition
from strcol._tensor.reference.keys import merge_tiles, pack, sort_tiles
from strcol._tensor.reference.ties import (
    common_prefixes,
    compare,
    mark_runs,
    merge_runs,
    pack_ties,
    sort_runs,
)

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
