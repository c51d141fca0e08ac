"""A kernel's PTX, prepared once and launched many times."""

import ctypes
import itertools
import math
from typing import NamedTuple

import numpy as np

from tests.simulation.ptx import library, registers
from tests.simulation.ptx.decoding import SHARED, VOLATILE, decode
from tests.simulation.ptx.parsing import parse

# A warp that executes more instructions than this is taken to be stuck.
STEP_LIMIT = 200_000_000

_GRID = ["%nctaid.x", "%nctaid.y", "%nctaid.z"]
_GRID_LIMITS = (2**31 - 1, 65_535, 65_535)
_ANY_BUFFER = 2**64 - 1


class DeviceFault(RuntimeError):
    """A failed assertion, or something that is undefined on a GPU."""


class Pointer(NamedTuple):
    name: str
    address: int
    size: int

    def distance(self, address):
        return max(0, self.address - address, address + 1 - self.address - self.size)


class Record(NamedTuple):
    """What a launch did. These are counts, and no measure of time."""

    name: str
    programs: int
    instructions: int  # one for a whole warp
    weighted: int  # the same, with 64-bit arithmetic counted twice and moves not at all
    requests: int  # instructions that reached global memory
    lines: int  # the 128-byte cache lines that each of those touched, added up
    barriers: int  # one for a whole program
    atomics: int  # one for each lane, in global memory


class Kernel:
    def __init__(self, ptx, is_pointer, warps, shared_bytes):
        """`is_pointer` has a flag for each argument. Triton's own trailing parameters get 0."""
        self._source = source = parse(ptx)
        self._warps, self._shared_bytes, self._launches = warps, shared_bytes, 0
        code = [decode(statement, source.labels) for statement in source.statements]

        self._polls = _polls(code)

        symbols = dict.fromkeys([*_GRID, *source.parameters, "global_smem"], 0)
        symbols |= {"%tid.y": 0, "%tid.z": 0, "%ntid.x": 32 * warps}
        symbols |= {symbol: number for number, symbol in enumerate(source.texts, 1)}
        constants = registers.constants(code, symbols)
        self._constants = np.array(list(constants.values()), np.uint64)
        slots = registers.allocate(code, constants)
        self._register_count = max(slots.values()) + 1
        self._launch_slots = [slots[n] for n in [*_GRID, *source.parameters[: len(is_pointer)]]]

        origins = registers.provenance(code, itertools.compress(source.parameters, is_pointer))
        self._written, rows = 0, []
        for instruction in code:
            buffers = _ANY_BUFFER
            if instruction.op in ("load", "store", "atomic") and not instruction.flags & SHARED:
                buffers = origins[instruction.sources[0]] or _ANY_BUFFER
                self._written |= 0 if instruction.op == "load" else buffers
            rows.append(_encode(instruction, slots, buffers))
        self._code = np.array(rows, library.INSTRUCTION)

    def launch(self, grid, arguments):
        """Run on integers and `Pointer`s. Each launch has another schedule, the same every run."""
        name = self._source.name
        if any(size > limit for size, limit in zip(grid, _GRID_LIMITS, strict=True)):
            raise DeviceFault(f"{name}: CUDA refuses the grid {grid}, as beyond {_GRID_LIMITS}")
        pointers = [value for value in arguments if isinstance(value, Pointer)]
        values = [value.address if isinstance(value, Pointer) else value for value in arguments]
        constants = self._constants.copy()
        constants[self._launch_slots] = np.array([v % 2**64 for v in (*grid, *values)], np.uint64)
        buffers = [(p.address, p.size, self._written >> n % 64 & 1) for n, p in enumerate(pointers)]
        buffers = np.array(buffers, np.uint64)

        self._launches += 1
        launch = library.Launch(
            *(array.ctypes.data for array in (self._code, constants, buffers)),
            *(len(constants), self._register_count, len(buffers)),
            *(tuple(grid), self._warps, self._shared_bytes, self._launches),
            *(STEP_LIMIT, self._polls),
        )
        outcome = library.Outcome()
        library.load().run(ctypes.byref(launch), ctypes.byref(outcome))
        if outcome.fault:
            raise DeviceFault(self._describe(outcome, pointers))
        return Record(name, math.prod(grid), *outcome.counts)

    def _describe(self, outcome, pointers):
        source, row, detail = self._source, self._code[outcome.instruction], ""
        if row["op"] == library.operations()["fail"]:
            detail = f": {['trap', *source.texts.values()][outcome.value]}"
        elif outcome.value and b"shared" not in outcome.fault:
            if b"bounds" in outcome.fault:
                pointers = [p for n, p in enumerate(pointers) if int(row["buffers"]) >> n % 64 & 1]
            nearest = min(pointers, key=lambda pointer: pointer.distance(outcome.value))
            byte = ctypes.c_int64(outcome.value - nearest.address).value
            detail = f", at byte {byte} of {nearest.name}, which has {nearest.size}"
        where = f"program {outcome.program}, {source.statements[outcome.instruction]}"
        return f"{source.name} met {outcome.fault.decode()}{detail}; {where}"


def _polls(code):
    """Whether a loop may wait for another program.

    If so, programs start in rising order, as on hardware. Inductor's long scans rely on it.
    """
    loops = (code[jump.offset : place] for place, jump in enumerate(code) if jump.op == "bra")
    return any(step.flags & (VOLATILE | SHARED) == VOLATILE for loop in loops for step in loop)


def _encode(instruction, slots, buffers):
    def padded(names, size):
        return [slots[name] for name in [*names, *["0"] * (size - len(names))]]

    numbers = library.operations()
    fields = vars(instruction) | {
        "op": numbers[instruction.op],
        "mode": numbers.get(instruction.mode, instruction.mode),
        "guard": slots.get(instruction.guard, -1),
        "members": slots.get(instruction.members, -1),
        "weight": instruction.weight,
        "targets": padded(instruction.targets, 4),
        "sources": padded(instruction.sources, 5),
        "buffers": buffers,
    }
    return tuple(fields[name] for name in library.INSTRUCTION.names)
