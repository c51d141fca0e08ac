"""Parse `--by`, `--where` and `--columns`. An exact column name always wins over the syntax."""

from __future__ import annotations

import csv
import re
from collections.abc import Sequence
from typing import cast

from strcol._etl.job import Condition, JobError, Operator, SortKey

_READINGS = ("num", "casefold", "natural")
_KEY_MODIFIERS = ("asc", "desc", "nulls-first", "nulls-last", *_READINGS)
_CONFLICTS = [
    ("asc", "desc"),
    ("nulls-first", "nulls-last"),
    ("num", "casefold"),
    ("num", "natural"),
]

_TEST = re.compile(
    r"\s*(?P<sign>==|!=|<=|>=|\^=|=|<|>)(?P<value>.*)"
    r"|\s+(?P<listed>in|not\s+in)\b(?P<list>.+)"
    r"|\s+(?P<null>is\s+null|is\s+not\s+null)\s*",
    re.IGNORECASE | re.DOTALL,
)
_FORMS = "a column, then =, !=, <, <=, >, >= or ^= and a value, or 'in a,b', or 'is null'"


class MissingColumnError(JobError):
    def __init__(self, name: str, columns: Sequence[str]) -> None:
        listed = ", ".join(repr(column[:60]) for column in columns[:40])
        more = f" and {len(columns) - 40} more" if len(columns) > 40 else ""
        alike = [c for c in columns if c.strip().casefold() == name.strip().casefold()]
        guess = f" (names are exact, spaces and case included: try {alike[0]!r})" if alike else ""
        super().__init__(f"no column {name!r}{guess}; the columns are {listed}{more}")
        self.name = name


def parse_key(text: str, columns: Sequence[str]) -> SortKey:
    column, modifiers = _split_modifiers(text, columns, _KEY_MODIFIERS)
    return SortKey(
        column,
        descending="desc" in modifiers,
        nulls_last="nulls-first" not in modifiers,
        numeric="num" in modifiers,
        collation=_collation(modifiers),
    )


def parse_condition(text: str, columns: Sequence[str]) -> Condition:
    splits = [
        (text[:end], test) for end in range(len(text)) if (test := _TEST.fullmatch(text, end))
    ]
    if not splits:
        raise JobError(f"--where {text!r} is not a condition; give {_FORMS}")
    known = [split for split in splits if _longest_name(split[0], columns) is not None]
    subject, test = max(
        known, key=lambda split: len(_longest_name(split[0], columns) or ""), default=splits[0]
    )
    column, modifiers = _split_modifiers(subject, columns, _READINGS)

    spelled = test["sign"] or test["listed"] or test["null"]
    operator = " ".join(spelled.lower().replace("==", "=").split())
    values: tuple[str, ...] = ()
    if test["sign"]:
        values = (_value(text, test["value"], columns),)
    elif test["listed"]:
        values = _list(test["list"])
    if operator == "^=" and modifiers - {"casefold"}:
        raise JobError(f"--where {text!r}: a prefix is text, so only :casefold applies to it")
    numeric = "num" in modifiers
    return Condition(column, cast(Operator, operator), values, numeric, _collation(modifiers))


def parse_columns(texts: Sequence[str], columns: Sequence[str]) -> tuple[str, ...]:
    names = [name for text in texts for name in ([text] if text in columns else text.split(","))]
    names = [name if name in columns else name.strip() for name in names]
    for number, name in enumerate(names):
        if name not in columns:
            raise MissingColumnError(name, columns)
        if name in names[:number]:
            raise JobError(f"--columns names {name!r} twice; name each column once")
    return tuple(names)


def _longest_name(text: str, columns: Sequence[str]) -> str | None:
    names = [name for name in columns if text == name or text.startswith(f"{name}:")]
    return max(names, key=len, default=None)


def _split_modifiers(
    text: str, columns: Sequence[str], allowed: Sequence[str]
) -> tuple[str, set[str]]:
    column = _longest_name(text, columns)
    if column is None:
        raise MissingColumnError(re.sub(f"(:({'|'.join(allowed)}))+$", "", text), columns)
    modifiers = set(text[len(column) :].split(":")[1:])
    if unknown := sorted(modifiers.difference(allowed)):
        choices = ", ".join(f":{modifier}" for modifier in allowed)
        raise JobError(f"{text!r} has the unknown modifier ':{unknown[0]}'; choose from {choices}")
    for one, other in _CONFLICTS:
        if {one, other} <= modifiers:
            raise JobError(f"{text!r} asks for both :{one} and :{other}; keep one of them")
    return column, modifiers


def _collation(modifiers: set[str]) -> str:
    return "_".join(name for name in ("natural", "casefold") if name in modifiers) or "bytes"


def _value(condition: str, text: str, columns: Sequence[str]) -> str:
    """Take a value literally, unless it reads like an expression, which would match nothing."""
    text = text.strip()
    if len(text) >= 2 and text[0] == text[-1] and text[0] in "\"'" and text[0] not in text[1:-1]:
        return text[1:-1]
    names = "|".join(map(re.escape, columns))
    joined = rf"(\s(and|or)\s|&&|\|\|)\s*({names})(:\w+)*(\s*[=!<>^]|\s+(in|is|not)\b)"
    if re.search(joined, text, re.IGNORECASE) or text.startswith(("<", ">", "=")):
        raise JobError(
            f"--where {condition!r} is not one condition: give {_FORMS}; repeat --where for "
            "each condition, or put the value in quotes if it is meant literally"
        )
    return text


def _list(text: str) -> tuple[str, ...]:
    text = text.strip()
    if text[:1] + text[-1:] in ("()", "[]"):
        text = text[1:-1].strip()
    single = re.search(r"(^|,)\s*'[^']*'\s*(,|$)", text) and not text.startswith('"')
    cells = next(csv.reader([text], quotechar="'" if single else '"', skipinitialspace=True))
    quoted = re.findall(r"'([^']*)'" if single else r'"([^"]*)"', text)
    return tuple(cell if cell in quoted else cell.strip() for cell in cells or [""])
