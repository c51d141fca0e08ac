"""The order of a language."""

import subprocess
import sys

import pyarrow as pa
import pytest

import strcol
from tests.tables.drawing import needs_icu

NAMES = """
Zander Ärmel Arndt Müller Mueller Muller Straße Strasse Öztürk Otto von Weiß Weiss über Åberg
Örjan Ängel Wallin Vallin Zetterberg Côté Coté Côte Cote Éluard Eluard Étienne d'Arc Lœuf Loeb
Çelik François Francois le-Blanc émile
"""


def sort(values, locale, **options):
    return strcol.sort(pa.array(values), collation=f"locale:{locale}", **options).to_pylist()


@needs_icu
@pytest.mark.parametrize("locale", ["de", "sv", "fr", "fr_CA"])
def test_names_sort_as_in_duckdb(locale, route):
    duckdb = pytest.importorskip("duckdb")
    query = f"SELECT name FROM unnest(?) t(name) ORDER BY name COLLATE {locale}"
    expected = [name for (name,) in duckdb.connect().execute(query, [NAMES.split()]).fetchall()]
    assert sort(NAMES.split(), locale, **route) == expected


@needs_icu
@pytest.mark.parametrize(
    ("locale", "expected"),
    [
        ("de", "Affe Ärmel Zander"),
        ("de_DE.UTF-8", "Affe Ärmel Zander"),
        ("sv", "Affe Zander Ärmel"),
        ("de-u-co-phonebk", "Ärmel Affe Zander"),
        ("und-u-kn", "f2 F3 f10"),
    ],
)
def test_languages_and_their_options_differ(locale, expected):
    assert sort(sorted(expected.split()), locale) == expected.split()


@needs_icu
def test_two_spellings_of_one_letter_are_equal():
    values = pa.array(["e\u0301", "e", "é", None]).dictionary_encode()
    codes, _ = strcol.factorize(values, collation="locale:fr")
    assert codes.to_pylist() == [0, 1, 0, -1]


@needs_icu
@pytest.mark.parametrize(
    "locale",
    ["", "xx", "german", "de_XX", "de-phonebk", "de@collation=phonebok", "de@colStrength=some"],
)
def test_an_unknown_locale_is_an_error_even_for_numbers(locale):
    with pytest.raises(ValueError, match="names no locale that ICU knows"):
        sort([2, 1], locale)


@needs_icu
def test_bytes_that_are_not_text():
    with pytest.raises(ValueError, match="not UTF-8"):
        sort([b"\xff", b"a"], "de")


def test_without_pyicu_the_error_says_how_to_get_it():
    program = (
        "import sys; sys.modules['icu'] = None; import pyarrow as pa, strcol; "
        "strcol.sort(pa.array(['a']), collation='locale:de')"
    )
    errors = subprocess.run([sys.executable, "-c", program], capture_output=True, text=True).stderr
    assert "apt-get install libicu-dev" in errors
    assert "strcol[icu]" in errors
