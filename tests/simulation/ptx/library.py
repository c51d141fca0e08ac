"""The machine's C++, and the structures that it takes."""

import ctypes
import functools
from pathlib import Path

import numpy as np

from tests.simulation.building import build

_SCALARS = "op bits is_signed guard guard_negated members mode table flags count offset weight"
INSTRUCTION = np.dtype(
    [
        *((name, "i4") for name in _SCALARS.split()),
        ("targets", "i4", 4),
        ("sources", "i4", 5),
        ("buffers", "u8"),
    ],
    align=True,
)


def _words(names):
    return [(name, ctypes.c_uint64) for name in names.split()]


class Launch(ctypes.Structure):
    _fields_ = (
        *_words("code constants buffers constant_count register_count buffer_count"),
        ("grid", ctypes.c_uint64 * 3),
        *_words("warps shared_bytes seed step_limit in_order"),
    )


class Outcome(ctypes.Structure):
    _fields_ = (
        ("counts", ctypes.c_uint64 * 6),
        ("fault", ctypes.c_char_p),
        *_words("value instruction program"),
    )


@functools.cache
def load():
    return build(Path(__file__).with_name("launch.cpp"), "-O3")


@functools.cache
def operations():
    names = ctypes.c_char_p.in_dll(load(), "operation_names").value.decode().split()
    return {name: number for number, name in enumerate(names)}
