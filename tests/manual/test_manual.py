"""The manual's code runs and prints what it shows, and its links and reference are current."""

import re

import pytest

from tests.helpers import ROOT
from tests.manual import pages, reference


@pytest.mark.parametrize("page", pages.PAGES, ids=lambda page: page.name)
def test_page(page, tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    results, text = list(pages.run(page)), page.read_text("utf-8")
    assert len(results) == text.count("```python")
    for printed, shown in results:
        assert shown is None or printed.split() == shown.split()
    for target in re.findall(r"\]\((?!http|#)([^)#]+)", text):
        assert (page.parent / target).exists()


def test_the_reference_is_current():
    current = (ROOT / "docs" / "reference.md").read_text("utf-8")
    assert current == reference.text(), "Run python -m tests.manual"
