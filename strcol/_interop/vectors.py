"""Positions and masks, and their moves between NumPy, Arrow, torch and cuDF.

Each engine leaves positions where it found them, so a sort on one device copies nothing.
"""

from __future__ import annotations

import sys
from typing import TYPE_CHECKING, Any, TypeAlias

import numpy as np
import pyarrow as pa
from numpy.typing import NDArray

from strcol._core.sparse import true_places
from strcol._interop.arrow import buffers
from strcol._interop.libraries import is_tensor

if TYPE_CHECKING:
    import torch

# Integers or booleans, without nulls: a NumPy or Arrow array, a tensor, or cuDF's `DeviceRows`.
# Positions from an engine have a length, and can be indexed by a slice or by more of their kind.
Vector: TypeAlias = Any

NO_ROWS = np.empty(0, np.int64)


def to_numpy(vector: Vector) -> NDArray[Any]:
    if isinstance(vector, np.ndarray):
        return vector
    if is_tensor(vector):
        from strcol._interop.torch import transfers

        return transfers.to_numpy(vector)
    array = vector if isinstance(vector, pa.Array) else vector.to_arrow()
    if pa.types.is_boolean(array.type):
        return buffers.flags_of(array)
    return buffers.values_of(array.cast(pa.int64()), np.int64)


def to_array(vector: Vector) -> Any:
    """A tensor as it is, and anything else in NumPy."""
    return vector if is_tensor(vector) else to_numpy(vector)


def beside(array: Any, vector: Vector) -> Any:
    """`vector`, in the library and on the device of a tensor or a NumPy array."""
    return to_tensor(vector, array.device) if is_tensor(array) else to_numpy(vector)


def library_of(array: Any) -> Any:
    """torch or NumPy, for the functions that the two spell alike."""
    return sys.modules["torch"] if is_tensor(array) else np


def places_in(array: Any) -> Any:
    """0, 1, 2 and so on, for each entry of a tensor or a NumPy array."""
    return library_of(array).arange(len(array), device=array.device)


def nonzero(flags: Any) -> Any:
    return library_of(flags).where(flags)[0]


def repeat(values: Any, counts: Any) -> Any:
    return values.repeat_interleave(counts) if is_tensor(values) else values.repeat(counts)


def scatter(values: Any, places: Any) -> Any:
    """Undo the permutation `places`."""
    result = library_of(values).empty_like(values)
    result[places] = values
    return result


def to_arrow(vector: Vector) -> pa.Array:
    return vector if isinstance(vector, pa.Array) else buffers.from_numpy(to_numpy(vector))


def to_tensor(vector: Vector, device: torch.device) -> torch.Tensor:
    import torch

    from strcol._interop.torch import transfers

    if is_tensor(vector):
        return transfers.to_device(vector, device)
    array = to_numpy(vector)
    # NumPy calls one entry contiguous whatever its stride, and torch refuses some strides.
    is_plain = array.strides == (array.itemsize,)
    on_host = torch.from_numpy(buffers.as_writable(array) if is_plain else array.copy())
    # CUDA copies ordinary host memory before it returns, so there is no need to wait for the GPU.
    return transfers.to_device(on_host, device, non_blocking=True)


def host_positions(selection: Vector) -> NDArray[np.int64]:
    """The rows that `selection` names: its own values, or where it is true."""
    if isinstance(selection, pa.BooleanArray):
        # Arrow's own kernel branches on each row, and takes several times as long.
        return true_places(buffers.flags_of(selection))
    return to_numpy(selection)
