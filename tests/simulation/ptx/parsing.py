"""PTX text as statements."""

import re
from pathlib import Path
from typing import NamedTuple


class Statement(NamedTuple):
    guard: str | None  # a predicate register, after a `!` if it is negated
    name: str  # such as `ld.global.v2.b64`
    operands: list[str]
    origin: str  # the Python file and line that it was compiled from

    def __str__(self):
        return f"`{self.name} {', '.join(self.operands)}` ({self.origin})"


class Source(NamedTuple):
    name: str
    parameters: list[str]
    statements: list[Statement]
    labels: dict[str, int]  # the statement that each one precedes
    texts: dict[str, str]  # constant strings, such as the messages of assertions


_ENTRY = re.compile(r"\.entry\s+(\w+)\s*\((.*?)\)[^{]*\{(.*?)(?:^\s*\.file|\Z)", re.S | re.M)
_PIECE = re.compile(
    r"\.loc\s+(?P<file>\d+)\s+(?P<line>\d+)[^\n]*"
    r"|(?P<label>[$\w]+):(?!:)"
    r"|\.[^;]*;"  # a declaration
    r"|(?:@(?P<guard>!?%?\w+)\s+)?(?P<name>[a-z][\w.:]*)(?P<operands>[^;]*);"
)
_OPERAND = re.compile(r"\{[^}]*\}|\[[^\]]*\]|\([^)]*\)|[^,]+")


def parse(ptx):
    files = dict(re.findall(r'\.file\s+(\d+)\s+"([^"]*)"', ptx))
    ptx = re.sub(r"//.*", "", ptx)
    name, parameters, body = _ENTRY.search(ptx).groups()
    statements, labels, origin = [], {}, "no source line"
    for piece in _PIECE.finditer(body):
        if piece["file"]:
            origin = f"{Path(files[piece['file']]).name}:{piece['line']}"
        elif piece["label"]:
            labels[piece["label"]] = len(statements)
        elif piece["name"]:
            operands = _OPERAND.findall("".join(piece["operands"].split()))
            statements.append(Statement(piece["guard"], piece["name"], operands, origin))
    texts = {
        symbol: bytes(map(int, values.split(","))).decode(errors="replace").rstrip("\0")
        for symbol, values in re.findall(r"\.b8\s+([$\w]+)\[\d+\]\s*=\s*\{([^}]*)\}", ptx)
    }
    return Source(name, re.findall(r"\w+_param_\d+", parameters), statements, labels, texts)
