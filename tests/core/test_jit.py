"""The disk cache, in processes of their own."""

import shutil

import pytest

from tests.helpers import ROOT, output_of, run_python, start_python

DRAW = "print(ml.randn())"
FIRST_NORMAL = pytest.approx(0.5376671395461, abs=1e-13)
COUNT_COMPILATIONS = """
from numba.core import event
with event.install_recorder("numba:compile") as recorder:
    ml.randn()
print(len(recorder.buffer))
"""


@pytest.fixture
def copy(tmp_path):
    ignored = shutil.ignore_patterns("__pycache__")
    return shutil.copytree(ROOT / "mlcompat", tmp_path / "mlcompat", ignore=ignored)


def test_two_processes_fill_one_cache_and_a_third_compiles_nothing(tmp_path):
    both = [start_python(DRAW, NUMBA_CACHE_DIR=tmp_path) for _ in range(2)]
    assert [float(output_of(each)) for each in both] == [FIRST_NORMAL] * 2
    assert run_python(COUNT_COMPILATIONS, NUMBA_CACHE_DIR=tmp_path) == "0"


def test_a_kernel_does_not_outlive_a_change_two_files_away(copy):
    (copy / "far.py").write_text("FACTOR = 2\n")
    for name, source, decorator, body in (
        ("near", "far import FACTOR", "subroutine", "FACTOR"),
        ("here", "near import near", "kernel", "near()"),
    ):
        (copy / f"{name}.py").write_text(
            f"from mlcompat.core.jit import {decorator}\nfrom mlcompat.{source}\n"
            f"@{decorator}\ndef {name}(): return {body}\n"
        )
    code = "from mlcompat.here import here; print(here())"
    assert run_python(code, cwd=copy.parent) == "2"
    (copy / "far.py").write_text("FACTOR = 30\n")
    assert run_python(code, cwd=copy.parent) == "30"


def test_an_install_without_any_writable_cache_works(copy):
    # A file in each cache folder's place stops root too, which permissions would not.
    for package in copy.rglob("__init__.py"):
        (package.parent / "__pycache__").touch()
    blocked = dict.fromkeys(("HOME", "XDG_CACHE_HOME", "NUMBA_CACHE_DIR"), copy / "py.typed")
    assert float(run_python(DRAW, cwd=copy.parent, **blocked)) == FIRST_NORMAL
    assert not list(copy.parent.rglob("*.nbi"))


def test_a_long_compilation_says_so(tmp_path):
    code = f"from mlcompat.core import jit; jit._QUIET_SECONDS = 0; {DRAW}"
    errors = start_python(code, NUMBA_CACHE_DIR=tmp_path).communicate(timeout=120)[1]
    assert errors.count("compiling") == 1


def test_import_leaves_the_heavy_libraries_alone():
    heavy = {"pandas", "matplotlib", "scipy.io", "tqdm"}
    code = f"import sys; from mlcompat import *; print({heavy} & set(sys.modules))"
    assert run_python(code) == "set()"
