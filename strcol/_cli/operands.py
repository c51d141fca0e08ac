"""The values in a condition. They are taken literally, with a note if they look like syntax."""

import itertools
import re
from collections.abc import Mapping, Sequence

from strcol._cli.job import Spelling
from strcol._files.model import JobError, note

FORMS = "a column, then =, !=, <, <=, >, >= or ^= and a value, or 'in a,b', or 'is null'"
_QUOTED = r""""(?:[^"]|"")*"|'(?:[^']|'')*'"""
_QUOTED_IN_LIST = re.compile(rf"(?<![^\s,(\[])({_QUOTED})")
_ITEM = re.compile(rf"\s*(?P<item>(?:{_QUOTED})(?=\s*(?:,|\Z)|[ \t]*[\r\n])|[^,\r\n]*)\s*(,?)")

# What other tools read as syntax, and how the same is said here.
_CURLY = {r"[\u2018\u201c].*[\u2019\u201d]": "only straight quotes quote"}
_IN_ANY_VALUE = {
    r"": "a variable may be unset; for missing values, write 'is null' or 'is not null'",
    r".*\s(and|or)\s.*([=<>]|\slike\s).*": "repeat --where for each condition that must hold",
    r".*[\r\n].*": "for any of several values, write 'in a,b'",
}
_IN_A_MATCH = {
    r"null|none": "for missing values, write 'is null' or 'is not null'",
    r"~.*|[*%].+|.+\*|.*[^\d\s]%": "there are no patterns, but ^= matches a prefix",
    r".*\d\.\.-?\d.*": "for a range, give one --where for each end",
    r".*([^\d\s],|,[^\d\s]|\||\sor\s).*": "for any of several values, write 'in a,b'",
    **_CURLY,
}
_IN_A_LIST = {
    r"\d+(\s+\d+)+|.*;.*": "commas separate values",
    r"""".*|[(\[{]'.*|'.*'.*'|\{\d+""": "a list is written as in a,'b c'",
    **_CURLY,
}


def single(condition: str, text: str, columns: Sequence[str], *, matches_text: bool) -> str:
    is_bare = not re.fullmatch(_QUOTED, text := text.strip())
    if is_bare and (text.startswith(("<", ">", "=")) or _joins_another(text, columns)):
        raise _not_one(condition)
    return _literals([text], _IN_ANY_VALUE | (_IN_A_MATCH if matches_text else {}))[0]


def listed(condition: str, text: str, columns: Sequence[str], style: Spelling) -> tuple[str, ...]:
    """Commas separate the values, or else line breaks do, as from $(cat ids.txt)."""
    text = text.strip().removeprefix("\ufeff")
    if _joins_another(bare := _QUOTED_IN_LIST.sub("", text), columns):
        raise _not_one(condition)
    in_number = r"\b\d+,\d+\b" if style.decimal_comma else r"\b\d+,\d{3}\b"
    if style.has_commas and re.search(in_number, bare):
        note("each comma in a list of --where separates; quote a number that holds one")
    text = text[1:-1].strip() if _is_in_brackets(bare) else text
    text = text.removesuffix(",") if "\n" in bare else text  # Each line may end in one.
    *found, _ = _ITEM.findall(text + ",")  # The last match is empty.
    if {comma for _, comma in found[:-1]} == {",", ""}:
        raise JobError(
            "a list in --where has both commas and bare line breaks; put quotes around each value "
            "that holds a comma, or end each line with one"
        )
    return _literals([item.strip() for item, _ in found], _IN_A_LIST)


def _is_in_brackets(text: str) -> bool:
    """In (direct),(none) they belong to the values."""
    if text[:1] + text[-1:] not in ("()", "[]"):
        return False
    *inside, last = itertools.accumulate((it == text[0]) - (it == text[-1]) for it in text)
    return last != 0 or all(inside)


def _literals(texts: Sequence[str], lookalikes: Mapping[str, str]) -> tuple[str, ...]:
    is_quoted = re.compile(_QUOTED).fullmatch
    for text, pattern in itertools.product(itertools.filterfalse(is_quoted, texts), lookalikes):
        if re.fullmatch(pattern, text, re.IGNORECASE | re.DOTALL):
            advice = lookalikes[pattern]
            note(f"--where takes {text[:60]!r} literally; {advice}. Quote it if you mean it")
            break
    return tuple(it[1:-1].replace(it[0] * 2, it[0]) if is_quoted(it) else it for it in texts)


def _joins_another(text: str, columns: Sequence[str]) -> bool:
    names = "|".join(re.escape(column.strip()) for column in columns)
    joined = rf"(\s(and|or)\s|[&|,;])[\s(]*({names})(:\w+)*(\s*[=!<>^]|\s+(in|is|not)\b)"
    return bool(re.search(joined, text, re.IGNORECASE))


def _not_one(condition: str) -> JobError:
    return JobError(
        f"--where {condition!r} is not one condition: give {FORMS}; repeat --where for "
        "each that must hold, list alternatives with 'in', or quote a value meant literally"
    )
