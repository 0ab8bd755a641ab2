"""The one place that sets numba's flags."""

import contextlib
import sys
import time
from collections.abc import Callable
from typing import Any

import numba
import numpy as np
from numba.core import event

from mlcompat.compiled.cache import KernelCache

if numba.config.DISABLE_JIT:
    raise ImportError("mlcompat runs only as compiled code, so NUMBA_DISABLE_JIT must be unset.")

_FLAGS = {"nogil": True, "error_model": "numpy", "no_cfunc_wrapper": True}
_QUIET_SECONDS = 1.0


def kernel(function: Callable[..., Any]) -> Any:
    """Compile a function that Python calls: without the GIL, in strict IEEE order, cached."""
    compiled = numba.njit(function, **_FLAGS)
    with contextlib.suppress(RuntimeError):  # No writable cache folder: compile in each process.
        compiled._cache = KernelCache(function)
    return compiled


def subroutine(function: Callable[..., Any]) -> Any:
    """Compile a function that only kernels call, without the cost of counting references."""
    return numba.njit(function, no_cpython_wrapper=True, _nrt=False, **_FLAGS)


def allocating(function: Callable[..., Any]) -> Any:
    """Compile a subroutine that makes arrays."""
    return numba.njit(function, no_cpython_wrapper=True, _nrt=True, **_FLAGS)


def inlined(function: Callable[..., Any]) -> Any:
    """Compile a subroutine of an inner loop, which must not cost a call."""
    return numba.njit(function, no_cpython_wrapper=True, forceinline=True, **_FLAGS)


def kernel_input(values: Any, dtype: Any = np.float64) -> np.ndarray:
    """Give the one array flavour that kernels read, so that each compiles once."""
    view = np.asarray(values, dtype, order="C").view()
    if not view.flags.aligned:
        view = view.copy()
    view.flags.writeable = False
    return view


class _CompileNotice(event.Listener):
    """Say why a first call is slow, once the wait is long enough to notice."""

    began: float | None = None
    told = False

    def on_start(self, compilation: Any) -> None:
        if self.told or not str(compilation.data["dispatcher"].__module__).startswith("mlcompat."):
            return
        self.began = self.began or time.monotonic()
        if time.monotonic() - self.began > _QUIET_SECONDS:
            self.told = True
            with contextlib.suppress(AttributeError, OSError, ValueError):  # No usable stderr.
                sys.stderr.write("mlcompat: compiling kernels for this machine, once...\n")

    on_end = on_start


event.register("numba:compile", _CompileNotice())
