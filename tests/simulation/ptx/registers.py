"""What a kernel's registers hold: where each one is kept, and which pointers it derives from."""

import collections
import re

from tests.simulation.ptx.decoding import SHARED, UnsupportedInstruction

# The machine fills these itself, in this order.
SPECIAL = ["%tid.x", "%laneid", "%warpid", "%lanemask_lt", "%ctaid.x", "%ctaid.y", "%ctaid.z"]

_LITERAL = re.compile(r"(-?(?:0x[0-9a-f]+|\d+))u?|0[fd]([0-9a-f]+)", re.I)


def literal(name):
    """The bits of an integer or floating-point literal, or None for anything else."""
    match = _LITERAL.fullmatch(name)
    return match and (int(match[1], 0) % 2**64 if match[1] else int(match[2], 16))


def reads(instruction):
    return [*instruction.sources, *filter(None, [instruction.guard, instruction.members])]


def constants(code, known):
    """The value of each register that no instruction writes. `known` gives those of symbols."""
    written = {name for instruction in code for name in instruction.targets}
    values = dict.fromkeys([*SPECIAL, "0"], 0) | known
    for instruction in code:
        for name in reads(instruction):
            if name in values or name in written:
                continue
            if literal(name) is not None:
                values[name] = literal(name)
            elif not re.fullmatch(r"%(p|r|rs|rd)\d+", name):  # LLVM leaves undefined values so.
                raise UnsupportedInstruction(f"the simulator does not know the operand {name}")
    return values


def allocate(code, first):
    """Give each register a slot, starting with those in `first`.

    A kernel has thousands, at 256 bytes each. Those that live within one basic block take turns in
    a few slots, which keeps a warp within the processor's cache.
    """
    starts = {instruction.offset for instruction in code if instruction.op == "bra"}
    block, born_in, last_use = 0, {}, {}
    for place, instruction in enumerate(code):
        block += place in starts
        for name in reads(instruction):
            born_in.setdefault(name, None)
        for name in instruction.targets:
            born_in.setdefault(name, None if instruction.guard else block)
        for name in [*reads(instruction), *instruction.targets]:
            last_use[name] = place
            if born_in[name] != block:
                born_in[name] = None
        block += instruction.op == "bra"

    lasting = dict.fromkeys([*first, *(name for name, born in born_in.items() if born is None)])
    slots = {name: slot for slot, name in enumerate(lasting)}
    size, free = len(slots), []
    for place, instruction in enumerate(code):
        for name in instruction.targets:
            if name not in slots:
                slots[name], size = (free.pop(), size) if free else (size, size + 1)
        for name in dict.fromkeys([*reads(instruction), *instruction.targets]):
            if name not in lasting and last_use[name] == place:
                free.append(slots[name])
    return slots


def provenance(code, pointers):
    """For each register, a bit for each of `pointers` that its value may have been computed from.

    An access must lie in the argument that it came from, even if another argument is next to it.
    """
    flows = collections.defaultdict(list)
    for instruction in code:
        sources, targets = instruction.sources, instruction.targets
        if instruction.flags & SHARED:  # A change of layout may pass pointers through it.
            sources, targets = [*sources[1:], "shared memory"], targets or ["shared memory"]
        elif instruction.op in ("load", "atomic", "setp"):
            continue
        elif instruction.op == "bit_and" and any(it.isdigit() and int(it) < 256 for it in sources):
            continue  # The low bits of an address lead nowhere.
        for source in sources:
            flows[source] += targets

    origins = collections.defaultdict(int)
    for number, pointer in enumerate(pointers):
        bit, pending = 1 << number % 64, [pointer]
        while pending:
            name = pending.pop()
            if not origins[name] & bit:
                origins[name] |= bit
                pending += flows[name]
    return origins
