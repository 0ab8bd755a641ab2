"""The command line: ``mlcompat demo`` and ``mlcompat compare``."""

import argparse
import sys
from collections.abc import Sequence
from pathlib import Path

from mlcompat import demo, sidebyside


def main(arguments: Sequence[str] | None = None) -> int:
    """Give the exit status: 0 for success, 1 if the files differ, 2 for bad input."""
    parser = argparse.ArgumentParser(prog="mlcompat", description="MATLAB's digits in Python.")
    commands = parser.add_subparsers(dest="command", required=True)
    show = commands.add_parser("demo", help="run three published MATLAB examples")
    show.add_argument("--robotarm", type=Path, metavar="FILE", help="your copy, as .mat or .npz")
    show.add_argument(
        "--output", type=Path, default="mlcompat-demo", metavar="FOLDER", help="for the figures"
    )
    check = commands.add_parser("compare", help="compare the variables of two files")
    check.add_argument("matlab", type=Path, help="a MAT-file, or text from the command window")
    check.add_argument("python", type=Path, help="a MAT-file or an .npz file")
    check.add_argument("--reltol", type=float, default=argparse.SUPPRESS)
    check.add_argument("--abstol", type=float, default=argparse.SUPPRESS)
    options = vars(parser.parse_args(arguments))
    try:
        if options.pop("command") == "demo":
            demo.run(options["output"], options["robotarm"])
            return 0
        report = sidebyside(**options)
    except (ValueError, OSError) as error:
        print(f"mlcompat: {error}", file=sys.stderr)
        return 2
    print(report)
    return 0 if report.ok else 1


if __name__ == "__main__":
    sys.exit(main())
