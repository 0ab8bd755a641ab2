"""Write docs/reference.md, and draw the manual's figures: ``python -m tests.manual``."""

import contextlib
import shutil
import tempfile
from pathlib import Path

from tests.helpers import ROOT
from tests.manual import pages, reference

(ROOT / "docs" / "reference.md").write_text(reference.text(), "utf-8")
with tempfile.TemporaryDirectory() as folder, contextlib.chdir(folder):
    for page in pages.PAGES:
        for printed, shown in pages.run(page):
            if shown is not None and printed.split() != shown.split():
                print(f"{page.name} is out of date; a block now prints:\n{printed}")
    for figure in Path().glob("*.png"):
        shutil.copy(figure, ROOT / "docs" / "figures")
