"""The order of a language, as ICU's sort keys."""

import functools
from typing import Any

import pyarrow as pa

from strcol._interop.arrow import buffers


@functools.cache
def collator(name: str) -> Any:
    """ICU would take a name that it does not know for the root locale, in silence."""
    try:
        import icu
    except ImportError as error:
        raise ImportError(
            f"the locale {name!r} needs PyICU ({error}), which builds against the system's "
            "ICU: install that (apt-get install libicu-dev pkg-config, or brew install icu4c "
            "pkg-config), then pip install 'strcol[icu]'"
        ) from None
    try:
        locale = icu.Locale.createCanonical(name)
        known = icu.Locale.getAvailableLocales().values()
        if (
            name
            and locale.getLanguage() in {"", *(each.getLanguage() for each in known)}
            and locale.getCountry() in {"", *(each.getCountry() for each in known)}
            and locale.getVariant() in {each.getVariant() for each in known}
            and locale.getKeywordValue("collation")
            in {None, *icu.Collator.getKeywordValues("collation")}
        ):
            return icu.Collator.createInstance(locale)
    except icu.ICUError:
        pass
    raise ValueError(
        f"{name!r} names no locale that ICU knows; use a code, such as de, fr_CA or "
        "de-u-co-phonebk, or root for no one language"
    )


def sort_keys(column: pa.ChunkedArray, name: str) -> pa.ChunkedArray:
    """`column` has no nulls."""
    try:
        values = column.cast(pa.large_string()).to_pylist()
    except (pa.ArrowInvalid, UnicodeDecodeError):
        raise ValueError(
            "a locale orders text, and these bytes are not UTF-8; decode them first, "
            "or use collation='bytes'"
        ) from None
    return buffers.chunked(buffers.from_bytes(list(map(collator(name).getSortKey, values))))
