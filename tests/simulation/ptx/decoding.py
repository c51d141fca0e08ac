"""Statements as the machine's instructions. instruction.h says what the fields mean."""

import dataclasses
import operator
import re

SHARED, VOLATILE, ACQUIRE, RELEASE, TRANSPOSED = 1, 2, 4, 8, 16

# A function of these gives its own truth table.
_FIRST, _SECOND = 0xF0, 0xCC

_PLAIN = {"add", "sub", "div", "rem", "min", "max", "abs", "neg", "shl", "shr", "bfe", "bfi"}
_PLAIN |= {"prmt", "popc", "clz", "brev", "selp", "activemask"}
_BITWISE = {"and": operator.and_, "or": operator.or_, "xor": operator.xor, "not": operator.invert}
_ORDERINGS = {
    "volatile": VOLATILE,
    "relaxed": VOLATILE,
    "acquire": VOLATILE | ACQUIRE,
    "release": VOLATILE | RELEASE,
    "acq_rel": VOLATILE | ACQUIRE | RELEASE,
}
# Each comparison as: whether it is a less-than, has its operands swapped, and is negated.
_COMPARISONS = {
    "eq": (0, False, False),
    "ne": (0, False, True),
    **dict.fromkeys(["lt", "lo"], (1, False, False)),
    **dict.fromkeys(["ge", "hs"], (1, False, True)),
    **dict.fromkeys(["gt", "hi"], (1, True, False)),
    **dict.fromkeys(["le", "ls"], (1, True, True)),
}
_WHOLE_WARP = "-1"


class UnsupportedInstruction(NotImplementedError):
    pass


@dataclasses.dataclass
class Instruction:
    op: str
    targets: list[str] = dataclasses.field(default_factory=list)
    sources: list[str] = dataclasses.field(default_factory=list)
    members: str | None = None
    mode: int | str = 0  # or the name of an operation
    table: int = 0
    flags: int = 0
    count: int = 1
    offset: int = 0
    bits: int = 64
    is_signed: bool = False
    guard: str | None = None
    guard_negated: bool = False

    @property
    def weight(self):
        """Roughly the hardware's instructions: 64 bits take two, and ptxas removes most moves."""
        if self.op in ("mov", "cvt", "pack", "unpack"):
            return 0
        return 2 if self.bits == 64 and self.op not in ("load", "store", "atomic") else 1


def decode(statement, labels):
    family, *modifiers = statement.name.split(".")
    types = [part for part in modifiers if re.fullmatch(r"(bf|[bsuf])\d+(x2)?|pred", part)]
    modifiers = [part.split("::")[0] for part in modifiers if part not in types]
    kind = types[-1] if types else "b32"
    try:
        if any("f" in part for part in types) and family not in ("mov", "ld", "st", "selp"):
            raise LookupError("floating point")
        if kind == "pred" and family != "vote":
            found = _logic(family, statement.operands)
        elif kind.endswith("x2") and family in ("add", "sub", "min", "max") and not modifiers:
            found = Instruction(
                "halves", statement.operands[:1], statement.operands[1:], mode=family
            )
        elif family == "bra":
            found = Instruction("bra", offset=labels[statement.operands[0]])
        elif family == "cvt" and not modifiers:
            mode = int(types[0][1:]) * (-1 if types[0][0] == "s" else 1)
            found = Instruction("cvt", statement.operands[:1], statement.operands[1:], mode=mode)
        elif family in _PLAIN | set(_BITWISE) and not modifiers:
            found = Instruction(_operation(family), statement.operands[:1], statement.operands[1:])
        else:
            found = _DECODERS[family](family, modifiers, *statement.operands)
        found.bits = 32 if kind == "pred" else int(re.search(r"\d+", kind)[0])
        if found.bits > 64:
            raise LookupError("128-bit registers")
    except (LookupError, TypeError, ValueError) as error:
        raise UnsupportedInstruction(f"the simulator does not know {statement}") from error
    found.is_signed = kind[0] == "s"
    if statement.guard:
        found.guard, found.guard_negated = statement.guard.lstrip("!"), "!" in statement.guard
    return found


def _operation(name):
    return f"bit_{name}" if name in _BITWISE else name


def _elements(operand):
    return re.split(r"[,|]", operand.strip("{}()"))


def _address(operand):
    base, _, offset = operand.strip("[]").partition("+")
    return base, int(offset or "0", 0)


def _truth(operand, table):
    """A predicate operand's register, and its truth table once any `!` is applied."""
    if operand in ("0", "1", "-1"):
        return "0", 0 if operand == "0" else 0xFF
    return operand.lstrip("!"), ~table if "!" in operand else table


def _logic(family, operands):
    sources, tables = zip(*map(_truth, operands[1:], (_FIRST, _SECOND)), strict=True)
    table = tables[0] if family == "mov" else _BITWISE[family](*tables)
    return Instruction("logic", operands[:1], list(sources), table=table & 0xFF)


def _setp(_, modifiers, target, left, right, other="0"):
    less, swapped, negated = _COMPARISONS[modifiers[0]]
    table = ~_FIRST if negated else _FIRST
    other, other_table = _truth(other, _SECOND)
    if modifiers[1:]:
        table = _BITWISE[modifiers[1]](table, other_table)
    targets, sources = _elements(target), [right, left] if swapped else [left, right]
    return Instruction(
        "setp", targets, [*sources, other], mode=less, table=table & 0xFF, count=len(targets)
    )


def _mov(_, modifiers, target, source):
    targets, sources = _elements(target), _elements(source)
    op = "unpack" if len(targets) > 1 else "pack" if len(sources) > 1 else "mov"
    return Instruction(op, targets, sources, count=max(len(targets), len(sources)))


def _multiply(_, modifiers, target, *sources):
    (part,) = modifiers
    op = {"lo": "mad_lo", "hi": "mad_hi", "wide": "mad_wide"}[part]
    return Instruction(op, [target], list(sources))


def _lop3(_, modifiers, target, a, b, c, table):
    return Instruction("lop3", [target], [a, b, c], table=int(table, 0))


def _shf(_, modifiers, target, *sources):
    mode = ("l" in modifiers) + 2 * ("clamp" in modifiers)
    return Instruction("shf", [target], list(sources), mode=mode)


def _bfind(_, modifiers, target, source):
    return Instruction("bfind", [target], [source], mode="shiftamt" in modifiers)


def _memory(op, modifiers, address, targets, values):
    (space,) = {"global", "shared"}.intersection(modifiers)
    flags = SHARED * (space == "shared") | TRANSPOSED * ("trans" in modifiers)
    flags |= sum(_ORDERINGS.get(modifier, 0) for modifier in modifiers)
    base, offset = _address(address)
    count = max(len(targets), len(values))
    members = _WHOLE_WARP if "matrix" in op else None
    return Instruction(
        op, targets, [base, *values], members, flags=flags, count=count, offset=offset
    )


def _load(family, modifiers, target, address, _cache_policy=None):
    if "param" in modifiers:
        return Instruction("mov", [target], [address.strip("[]")])
    return _memory("load" if family == "ld" else family, modifiers, address, _elements(target), [])


def _store(family, modifiers, address, value, _cache_policy=None):
    if "param" in modifiers:
        return Instruction("mov", [_address(address)[0]], [value])
    return _memory("store" if family == "st" else family, modifiers, address, [], _elements(value))


def _atomic(family, modifiers, *operands):
    target, address, *values = operands if family == "atom" else ("_", *operands)
    (name,) = {"add", "min", "max", "and", "or", "xor", "cas", "exch"}.intersection(modifiers)
    found = _memory("atomic", modifiers, address, [target], values)
    return dataclasses.replace(found, mode=_operation(name), flags=found.flags | VOLATILE)


def _across_lanes(family, modifiers, target, *operands):
    (name,) = set(modifiers) - {"sync"} or {""}
    modes = {"shfl": ["up", "down", "bfly", "idx"], "elect": [""]}
    modes["vote"] = modes["match"] = ["all", "any", "uni", "ballot"]
    mode = _operation(name) if family == "redux" else modes[family].index(name)
    targets, (*sources, members), table = _elements(target), operands, 0
    if family == "vote":
        sources[0], table = _truth(sources[0], _FIRST)
    return Instruction(family, targets, sources, members, mode, table & 0xFF, count=len(targets))


def _barrier(_, modifiers, operand):
    if "sync" not in modifiers:
        raise LookupError("only barriers that wait")
    if "warp" in modifiers:
        return Instruction("warp_barrier", members=operand)
    return Instruction("barrier", members=_WHOLE_WARP)


def _call(_, modifiers, function, arguments):
    if function != "__assertfail":
        raise LookupError(function)
    return Instruction("fail", sources=_elements(arguments)[:1])


def _always(op, **fields):
    return lambda *_: Instruction(op, **fields)


_DECODERS = {
    "setp": _setp,
    "lop3": _lop3,
    "shf": _shf,
    "bfind": _bfind,
    "call": _call,
    "trap": _always("fail"),
    **dict.fromkeys(["mov", "cvta"], _mov),
    **dict.fromkeys(["mul", "mad"], _multiply),
    **dict.fromkeys(["ld", "ldmatrix"], _load),
    **dict.fromkeys(["st", "stmatrix"], _store),
    **dict.fromkeys(["atom", "red"], _atomic),
    **dict.fromkeys(["shfl", "vote", "match", "redux", "elect"], _across_lanes),
    **dict.fromkeys(["bar", "barrier"], _barrier),
    **dict.fromkeys(["ret", "exit"], _always("ret")),
    **dict.fromkeys(["fence", "membar"], _always("fence", flags=ACQUIRE | RELEASE)),
    # These change only the timing.
    **dict.fromkeys(["createpolicy", "nanosleep", "prefetch"], _always("mov", targets=["_"])),
}
