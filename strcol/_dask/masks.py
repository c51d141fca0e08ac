"""A mask applies by position, so a sort of it or of its data may have put the two out of line."""

from typing import Any, Literal, NamedTuple

from strcol._core.options import Options
from strcol._verbs import select

Proof = Literal["none", "equal labels", "equal, unique labels"]

_OUT_OF_LINE = (
    "a mask applies by position, but either it or the data is of the rows before the sort; "
    "filter first, or derive the mask from the very data that it filters"
)


class Fork(NamedTuple):
    """What a mask and its data have been through since their last common source."""

    mask_sorts: list[Any]  # The keys of each sort, the last first.
    data_sorts: list[Any]
    keeps_labels: bool
    has_divisions: bool  # If the source has none, each partition may have the same labels.


def proof_needed(fork: Fork | None) -> Proof:
    """What each partition must show. A plan tells only whether two sorts look alike."""
    if fork is None or not (fork.mask_sorts or fork.data_sorts):
        return "none"
    # A second sort may have put the mask back.
    if len(fork.mask_sorts) > 1 or fork.mask_sorts == fork.data_sorts[:1]:
        return "equal labels" if fork.keeps_labels else "none"
    if fork.keeps_labels and fork.has_divisions:
        return "equal, unique labels"
    raise ValueError(_OUT_OF_LINE)


def filter(part: Any, mask: Any, options: Options, proof: Proof) -> Any:
    are_equal = proof == "none" or mask.index.equals(part.index)
    if not are_equal or (proof == "equal, unique labels" and not part.index.is_unique):
        raise ValueError(_OUT_OF_LINE)
    return select.filter(part, mask, options)
