"""Positions and masks, and their moves between NumPy, Arrow, torch and cuDF.

Each engine leaves positions where it found them, so a sort on one device copies nothing.
"""

from __future__ import annotations

import sys
from typing import TYPE_CHECKING, Any, TypeAlias

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc
from numpy.typing import NDArray

from strcol._arrow import buffers

if TYPE_CHECKING:
    import pylibcudf as plc
    import torch

# Integers or booleans, without nulls.
Vector: TypeAlias = "NDArray[Any] | pa.Array | torch.Tensor | plc.Column"


def is_tensor(value: Any) -> bool:
    return "torch" in sys.modules and isinstance(value, sys.modules["torch"].Tensor)


def to_numpy(vector: Any) -> NDArray[Any]:
    if isinstance(vector, np.ndarray):
        return vector
    if is_tensor(vector):
        return vector.cpu().numpy()
    array = vector if isinstance(vector, pa.Array) else vector.to_arrow()
    if pa.types.is_boolean(array.type):
        return buffers.flags_of(array)
    return buffers.values_of(array.cast(pa.int64()), np.int64)


def to_arrow(vector: Vector) -> pa.Array:
    return vector if isinstance(vector, pa.Array) else buffers.from_numpy(to_numpy(vector))


def to_tensor(vector: Any, device: torch.device) -> torch.Tensor:
    import torch

    if is_tensor(vector):
        return vector.to(device)
    return torch.from_numpy(np.require(to_numpy(vector), requirements=["C", "W"])).to(device)


def host_positions(selection: Vector) -> NDArray[np.int64]:
    """The rows that `selection` names: its own values, or where it is true."""
    if isinstance(selection, pa.BooleanArray):
        if len(selection) == 0:
            return np.empty(0, np.int64)
        return buffers.values_of(pc.indices_nonzero(selection), np.int64)
    return to_numpy(selection)
