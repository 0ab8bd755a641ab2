"""Start-up: the disk cache, numba's switches and the streams that a process may have."""

import contextlib
import errno
import io
import os
import shutil
from types import SimpleNamespace

import numba
import pytest

from mlcompat.compiled import jit
from mlcompat.compiled.jit import kernel
from mlcompat.core.progress import progress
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


IMPORTS = [
    ("from mlcompat.inner.near import near", "near"),
    ("from mlcompat.inner.near import (\n    near as other,\n)", "other"),
    ("from mlcompat.inner.near import *", "near"),
    ("from mlcompat.inner import near", "near.near"),
    ("from mlcompat.inner import exported", "exported"),
    ("from mlcompat import inner", "inner.exported"),
    ("import mlcompat.inner.near", "mlcompat.inner.near.near"),
    ("import os, mlcompat.inner.near as module", "module.near"),
    ("from .inner.near import near", "near"),
    ("try:\n    import absent\nexcept ImportError:\n    from .inner import near", "near.near"),
]


def test_a_kernel_follows_the_files_that_it_draws_on_and_no_others(copy):
    (copy / "inner").mkdir()
    (copy / "inner/__init__.py").write_text("from .near import near as exported\n")
    (copy / "inner/near.py").write_text(
        "from mlcompat.compiled.jit import subroutine\nfrom ..far import FACTOR\n"
        "@subroutine\ndef near(): return FACTOR\n"
    )
    for number, (statement, callee) in enumerate(IMPORTS):
        (copy / f"here{number}.py").write_text(
            f"from mlcompat.compiled.jit import kernel\n{statement}\n"
            f"@kernel\ndef here(): return {callee}()\n"
        )
    code = f"""
from importlib import import_module
kernels = [import_module(f"mlcompat.here{{n}}").here for n in range({len(IMPORTS)})]
print({{each() for each in kernels}}, sum(len(each.stats.cache_misses) for each in kernels))
"""
    for file, text, outcome in (
        ("far.py", "FACTOR = 2", f"{{2}} {len(IMPORTS)}"),
        ("far.py", "FACTOR = 30", f"{{30}} {len(IMPORTS)}"),
        ("stats/kernels.py", "UNRELATED = 1", "{30} 0"),
    ):
        (copy / file).write_text(text)
        assert run_python(code, cwd=copy.parent) == outcome


def doubled(value):
    return 2 * value


@pytest.fixture
def cache(tmp_path, monkeypatch):
    monkeypatch.setattr(numba.config, "CACHE_DIR", str(tmp_path))
    return tmp_path


@pytest.mark.parametrize("pattern", ["*.nbi", "*.nbc"])
@pytest.mark.parametrize(("share", "filling"), [(0, b""), (0.5, b""), (0.5, b"\0")])
def test_a_damaged_cache_file_is_replaced(cache, pattern, share, filling):
    kernel(doubled)(1)
    (path,) = cache.rglob(pattern)
    assert len(path.name) <= 18
    whole = path.read_bytes()
    path.write_bytes(whole[: int(share * len(whole))] + filling * len(whole))
    assert kernel(doubled)(2) == 4
    again = kernel(doubled)
    assert again(3) == 6 and again.stats.cache_hits


def test_a_cache_write_may_fail(cache, monkeypatch):
    def fill_the_disk(*paths):
        raise OSError(errno.ENOSPC, "No space left on device")

    monkeypatch.setattr(os, "replace", fill_the_disk)
    assert kernel(doubled)(2) == 4
    assert not list(cache.rglob("*.nb*"))


def test_disabling_the_compiler_gets_one_sentence():
    errors = start_python(DRAW, NUMBA_DISABLE_JIT=1).communicate(timeout=120)[1]
    assert errors.strip().endswith("NUMBA_DISABLE_JIT must be unset.")


def closed_stream():
    with io.StringIO() as stream:
        return stream


@pytest.mark.parametrize("stream", [None, SimpleNamespace(write=len), closed_stream()])
def test_any_stderr_will_do(stream, monkeypatch, capsys):
    monkeypatch.setattr(jit, "_QUIET_SECONDS", -1)
    notice = jit._CompileNotice()
    with contextlib.redirect_stderr(stream), progress("Folds", 2) as step:
        step()
        notice.on_start(SimpleNamespace(data={"dispatcher": kernel}))
    assert notice.told and capsys.readouterr().out == ""


def test_an_install_without_any_writable_cache_works(copy):
    # A file in each cache folder's place stops root too, which permissions would not.
    for package in copy.rglob("__init__.py"):
        (package.parent / "__pycache__").touch()
    blocked = dict.fromkeys(("HOME", "XDG_CACHE_HOME", "NUMBA_CACHE_DIR"), copy / "py.typed")
    assert float(run_python(DRAW, cwd=copy.parent, **blocked)) == FIRST_NORMAL
    assert not list(copy.parent.rglob("*.nbi"))


def test_a_long_compilation_says_so(tmp_path):
    code = f"from mlcompat.compiled import jit; jit._QUIET_SECONDS = 0; {DRAW}"
    errors = start_python(code, NUMBA_CACHE_DIR=tmp_path).communicate(timeout=120)[1]
    assert errors.count("compiling") == 1


def test_import_leaves_the_heavy_libraries_alone():
    heavy = {"pandas", "matplotlib", "scipy.io", "tqdm"}
    code = f"import sys; from mlcompat import *; print({heavy} & set(sys.modules))"
    assert run_python(code) == "set()"
