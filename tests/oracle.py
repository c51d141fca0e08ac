"""The independent oracle: Python's stable sort, on bytes."""

import collections
import functools
import re


def _is_null(value):
    return value is None or value != value


def _natural(text):
    """Compare byte by byte, but a run of digits by its value, where the digits stand."""
    tokens = re.findall(rb"[0-9]+|.", text, flags=re.DOTALL)
    return [(ord("0"), int(token)) if token.isdigit() else (token[0], 0) for token in tokens]


@functools.cache
def _in_locale(name):
    """ICU's comparison of two strings, which does not go through its sort keys."""
    import icu

    collator = icu.Collator.createInstance(icu.Locale.forLanguageTag(name))
    return functools.cmp_to_key(collator.compare)


def sort_key(value, collation="bytes"):
    if isinstance(value, str):
        value = value.encode()
    if not isinstance(value, bytes):
        return value
    if collation.startswith("locale:"):
        return _in_locale(collation.removeprefix("locale:"))(value.decode())
    if "casefold" in collation:
        value = value.decode(errors="surrogateescape").casefold().encode(errors="surrogateescape")
    return _natural(value) if "natural" in collation else value


def argsort(values, descending=False, nulls_last=True, collation="bytes", rows=None):
    """The stable order of `rows` (all of them by default) by `values`."""
    rows = range(len(values)) if rows is None else rows
    nulls = [row for row in rows if _is_null(values[row])]
    valid = [row for row in rows if not _is_null(values[row])]
    valid.sort(key=lambda row: sort_key(values[row], collation), reverse=descending)
    return valid + nulls if nulls_last else nulls + valid


def argsort_table(columns, descending, nulls_last, collation=None):
    """Several keys, with one value of each option per key."""
    rows = None
    options = zip(
        columns, descending, nulls_last, collation or ["bytes"] * len(columns), strict=True
    )
    for values, *option in reversed(list(options)):
        rows = argsort(values, *option, rows=rows)
    return rows


def places(values, descending=False, nulls_last=True, collation="bytes"):
    """For each value, the number of distinct values that come before it."""
    found, count, last = [0] * len(values), -1, []
    for row in argsort(values, descending, nulls_last, collation):
        key = [None] if _is_null(values[row]) else [0, sort_key(values[row], collation)]
        count, last = count + (key != last), key
        found[row] = count
    return found


def distinct(columns, keep="first"):
    kept = {}
    for row, values in enumerate(zip(*columns, strict=True)):
        key = tuple(None if _is_null(value) else value for value in values)
        if keep == "last" or key not in kept:
            kept[key] = row
    return sorted(kept.values())


def firsts(rows, key, count):
    seen = collections.Counter()
    return [row for row in rows if not seen.update([key(row)]) and seen[key(row)] <= count]


def pick(values, rows):
    return [values[row] for row in rows]
