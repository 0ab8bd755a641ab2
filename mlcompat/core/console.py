"""Text made fit for a console that does not speak Unicode."""

import sys


def printable(text: str) -> str:
    """Spell × as x, and other characters as escapes, where printing them would raise."""
    encoding = getattr(sys.stdout, "encoding", None) or "utf-8"
    if not "×".encode(encoding, "ignore"):
        text = text.replace("×", "x")
    return text.encode(encoding, "backslashreplace").decode(encoding)
