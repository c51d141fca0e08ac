"""The examples in the README, the docs and the public docstrings run, and print what they show."""

import doctest
import re
from pathlib import Path

import pytest

import strcol

ROOT = Path(__file__).parents[1]
BLOCK = re.compile(r"^```pycon\n(.*?)^```", re.MULTILINE | re.DOTALL)
PAGES = [
    page
    for page in [ROOT / "README.md", *sorted((ROOT / "docs").glob("*.md"))]
    if BLOCK.search(page.read_text(encoding="utf-8"))
]
# The examples that these could show need a GPU.
WITHOUT_EXAMPLES = {"capture", "use_rmm"}


@pytest.fixture(autouse=True)
def _in_an_empty_folder(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)


def check(tests):
    runner = doctest.DocTestRunner(
        verbose=False, optionflags=doctest.ELLIPSIS | doctest.NORMALIZE_WHITESPACE
    )
    report = []
    for test in tests:
        # torch.compile puts names in the globals, and fails later if they have been cleared.
        runner.run(test, out=report.append, clear_globs=False)
    assert runner.tries > 0, "there is no example"
    assert runner.failures == 0, "".join(report)


@pytest.mark.parametrize("page", PAGES, ids=lambda page: page.name)
def test_page(page):
    # Prose becomes blank lines, so that a failure reports its line of the page.
    text, examples = page.read_text(encoding="utf-8"), ""
    for block in BLOCK.finditer(text):
        examples += "\n" * (text.count("\n", 0, block.start(1)) - examples.count("\n")) + block[1]
    namespace = {"__name__": "__main__"}
    check([doctest.DocTestParser().get_doctest(examples, namespace, page.name, str(page), 0)])


@pytest.mark.parametrize("name", sorted(set(strcol.__all__) - WITHOUT_EXAMPLES))
def test_docstring(name):
    check(doctest.DocTestFinder().find(getattr(strcol, name), name, globs={}))
