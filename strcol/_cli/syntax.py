"""Parse `--by`, `--where` and `--columns`. An exact column name always wins over the syntax."""

import itertools
import re
from collections.abc import Sequence
from typing import Any

from strcol._cli import dates, operands
from strcol._cli.job import RANGES, Condition, SortKey, Spelling
from strcol._files.model import JobError
from strcol._files.unifying import loosely
from strcol._interop.arrow.collation import check_collation

_READINGS = ("num", "casefold", "natural", "locale=", "date=")
_KEY_MODIFIERS = ("asc", "desc", "nulls-first", "nulls-last", *_READINGS)
_EXAMPLES = {"locale=": "de", "date=": "%d.%m.%Y"}
_CONFLICTS = [
    ("asc", "desc"),
    ("nulls-first", "nulls-last"),
    *(pair for pair in itertools.combinations(_READINGS, 2) if pair != ("casefold", "natural")),
]
# A date's format may hold colons, so it runs up to the next modifier.
_MODIFIER = re.compile(
    rf":(?:(date=)(.*?)(?=:(?:{'|'.join(_KEY_MODIFIERS)})|$)|(locale=|[^:]*)([^:]*))", re.DOTALL
)

_TEST = re.compile(
    r"\s*(?P<sign>==|!=|<>|<=|>=|\^=|=|<|>)(?P<value>.*)"
    r"|\s+(?P<listed>in|not\s+in)\b(?P<list>.+)"
    r"|\s+(?P<null>is\s+null|is\s+not\s+null)\s*",
    re.IGNORECASE | re.DOTALL,
)


class MissingColumnError(JobError):
    def __init__(self, name: str, columns: Sequence[str]) -> None:
        listed = ", ".join(repr(column[:60]) for column in columns[:40])
        more = f" and {len(columns) - 40} more" if len(columns) > 40 else ""
        alike = _alike(name, columns)
        guess = f" (it could be {' or '.join(map(repr, alike))}: spell it exactly)" if alike else ""
        if set(name.split(",")) <= set(columns):
            guess = " (repeat the option for each column)"
        elif (bare := re.sub(r"(?i)^-|\s+desc$", "", name)) in columns:
            guess = f" (a key descends as in {bare}:desc)"
        super().__init__(f"no column {name!r}{guess}; the columns are {listed or 'none'}{more}")
        self.name = name


def parse_key(text: str, columns: Sequence[str]) -> SortKey:
    column, modifiers = _split_modifiers(text, columns, _KEY_MODIFIERS)
    descending, nulls_last = "desc" in modifiers, "nulls-first" not in modifiers
    return SortKey(column, **_reading(modifiers), descending=descending, nulls_last=nulls_last)


def parse_condition(text: str, columns: Sequence[str], spelling: Spelling) -> Condition:
    splits = [(text[:at], test) for at in range(len(text)) if (test := _TEST.fullmatch(text, at))]
    # The = of a modifier is no operator.
    splits = [s for s in splits if s[0] in columns or not s[0].endswith((":date", ":locale"))]
    if not splits:
        raise JobError(f"--where {text!r} is not a condition; give {operands.FORMS}")
    splits = [(_unquoted_name(subject, columns), test) for subject, test in splits]
    known = [(n, it) for it in splits if (n := _longest_name(it[0], columns)) is not None]
    known = known or [(n, it) for it in splits if (n := _loose_name(it[0], columns))]
    _, (subject, test) = max(known, key=lambda pair: len(pair[0]), default=("", splits[0]))
    column, modifiers = _split_modifiers(subject, columns, _READINGS)

    spelled = test["sign"] or test["listed"] or test["null"]
    operator: Any = " ".join(spelled.lower().replace("==", "=").replace("<>", "!=").split())
    values: tuple[str, ...] = ()
    if test["sign"]:
        matches_text = operator not in RANGES and not {"num", "date="} & modifiers.keys()
        values = (operands.single(text, test["value"], columns, matches_text=matches_text),)
    elif test["listed"]:
        values = operands.listed(text, test["list"], columns, spelling)
    if operator == "^=" and modifiers.keys() - {"casefold"}:
        raise JobError(f"--where {text!r}: a prefix is text, so only :casefold applies to it")
    return Condition(column, **_reading(modifiers), operator=operator, values=values)


def parse_columns(texts: Sequence[str], columns: Sequence[str]) -> tuple[str, ...]:
    names = [name for text in texts for name in ([text] if text in columns else text.split(","))]
    names = [_column(name if name in columns else name.strip(), columns) for name in names]
    for number, name in enumerate(names):
        if name in names[:number]:
            raise JobError(f"--columns names {name!r} twice; name each column once")
    return tuple(names)


def _unquoted_name(subject: str, columns: Sequence[str]) -> str:
    """Let a name stand in quotes, as in SQL."""
    if _longest_name(subject, columns) is not None:
        return subject
    return re.sub(r"""^(["'`])(.*)\1""", r"\2", subject)


def _longest_name(text: str, columns: Sequence[str]) -> str | None:
    names = [name for name in columns if text == name or text.startswith(f"{name}:")]
    return max(names, key=len, default=None)


def _loose_name(text: str, columns: Sequence[str]) -> str | None:
    """The longest start of `text` that is a name but for its case and outer spaces."""
    starts = itertools.accumulate(text.split(":"), "{}:{}".format)
    return max((start for start in starts if _alike(start, columns)), key=len, default=None)


def _alike(name: str, columns: Sequence[str]) -> list[str]:
    return [column for column in columns if loosely(column) == loosely(name)]


def _column(name: str, columns: Sequence[str]) -> str:
    matches = [name] if name in columns else _alike(name, columns)
    if len(matches) != 1:
        raise MissingColumnError(name, columns)
    return matches[0]


def _split_modifiers(
    text: str, columns: Sequence[str], allowed: Sequence[str]
) -> tuple[str, dict[str, str]]:
    name = _longest_name(text, columns)
    name = _loose_name(text, columns) if name is None else name
    if name is None:
        bare = re.sub(f"(:({'|'.join(allowed)})((?<==).*)?)+$", "", text)
        raise MissingColumnError(bare, columns)
    column = _column(name, columns)
    found = _MODIFIER.findall(text, len(name))
    modifiers = {date or other: format or value for date, format, other, value in found}
    if unknown := sorted(modifiers.keys() - allowed):
        word = unknown[0].rstrip("<>!")  # In day:date>=1, the = was taken for the modifier's.
        if example := _EXAMPLES.get(f"{word}="):
            raise JobError(f"{text!r} lacks a value, as in {column}:{word}={example}")
        choices = ", ".join(f":{each}{_EXAMPLES.get(each, '')}" for each in allowed)
        raise JobError(f"{text!r} has the unknown modifier ':{unknown[0]}'; choose from {choices}")
    for one, other in _CONFLICTS:
        if {one, other} <= modifiers.keys():
            raise JobError(f"{text!r} asks for both :{one} and :{other}; keep one of them")
    return column, modifiers


def _reading(modifiers: dict[str, str]) -> dict[str, Any]:
    collation = "_".join(name for name in ("natural", "casefold") if name in modifiers) or "bytes"
    if "locale=" in modifiers:
        check_collation(collation := f"locale:{modifiers['locale=']}")
    if (format := modifiers.get("date=")) is not None:
        format = dates.checked_format(format)
    return {"numeric": "num" in modifiers, "date_format": format, "collation": collation}
