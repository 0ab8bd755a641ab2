"""Run the Python blocks of a Markdown page, in order and in one namespace."""

import contextlib
import io
import re

from tests.helpers import ROOT

PAGES = [ROOT / "README.md", *sorted((ROOT / "docs").glob("*.md"))]
_BLOCK = re.compile(r"^```python\n(.*?)^```\n(?:\n```text\n(.*?)^```\n)?", re.MULTILINE | re.DOTALL)


def run(page):
    """Yield what each block prints, beside the text block under it, if there is one."""
    namespace = {"__name__": "__main__"}
    for block in _BLOCK.finditer(page.read_text("utf-8")):
        with contextlib.redirect_stdout(io.StringIO()) as printed:
            exec(compile(block[1], page.name, "exec"), namespace)
        yield printed.getvalue(), block[2]
