"""Numba's disk cache, made safe against stale, damaged and unwritable files."""

import ast
import contextlib
import functools
import hashlib
import importlib.util
from collections.abc import Callable, Iterator
from pathlib import Path
from typing import NamedTuple

import numba
from numba.core import caching

_ROOT = Path(__file__).parents[2]


class _Source(NamedTuple):
    digest: bytes
    imported: frozenset[Path]


class _FingerprintedFiles(caching.CompileResultCacheImpl):
    def __init__(self, function: Callable[..., object]) -> None:
        # Numba watches only the kernel's own file, and would miss a change to what it calls.
        self.fingerprint = _fingerprint(Path(function.__code__.co_filename))
        super().__init__(function)

    def get_filename_base(self, fullname: str, abiflags: str) -> str:
        """Keep the name short, as Windows limits a path to 260 characters."""
        name = super().get_filename_base(fullname, abiflags)
        identity = (name, self.fingerprint, numba.__version__, numba.config.BOUNDSCHECK)
        return hashlib.sha256(repr(identity).encode()).hexdigest()[:12]


class KernelCache(caching.FunctionCache):
    """A cache that only ever saves time: whatever goes wrong with it, the kernel is compiled."""

    _impl_class = _FingerprintedFiles

    def load_overload(self, signature: object, context: object) -> object:
        try:
            return super().load_overload(signature, context)
        except Exception:  # Unpickling a damaged file can raise anything.
            self._discard()
            return None

    def save_overload(self, signature: object, compiled: object) -> None:
        try:
            super().save_overload(signature, compiled)
        except Exception:  # Saving reads the index too, and that may still be damaged.
            self._discard()

    def _discard(self) -> None:
        with contextlib.suppress(OSError):
            for path in Path(self.cache_path).glob(f"{self._impl.filename_base}.*nb[ic]"):
                path.unlink(missing_ok=True)


@functools.cache
def _fingerprint(path: Path) -> bytes:
    """Digest a file and every mlcompat file that it imports, directly or through others."""
    files, pending = set(), {path}
    while pending:
        files |= pending
        pending = {each for file in pending for each in _source(file).imported} - files
    return b"".join(sorted(_source(file).digest for file in files))


@functools.cache
def _source(path: Path) -> _Source:
    if not (path.is_file() and path.is_relative_to(_ROOT)):
        return _Source(b"", frozenset())
    text = path.read_bytes()
    package = ".".join(path.parent.relative_to(_ROOT).parts)
    names = _imported_names(ast.parse(text), package)
    files = (file for name in names if name.split(".")[0] == "mlcompat" for file in _files(name))
    return _Source(hashlib.sha256(text).digest(), frozenset(files))


def _imported_names(node: ast.AST, package: str) -> Iterator[str]:
    """Give the full dotted name of each thing that the statements under a node import."""
    if isinstance(node, ast.Import):
        yield from (alias.name for alias in node.names)
    elif isinstance(node, ast.ImportFrom):
        module = importlib.util.resolve_name("." * node.level + (node.module or ""), package)
        yield from (f"{module}.{alias.name}" for alias in node.names)
    for block in ("body", "orelse", "handlers", "finalbody", "cases"):
        for statement in getattr(node, block, ()):
            yield from _imported_names(statement, package)


@functools.cache
def _files(name: str) -> list[Path]:
    """List the files in which a dotted name may be defined."""
    files: list[Path] = []
    folder = _ROOT
    for part in name.split("."):
        if (module := folder / f"{part}.py").is_file():
            return [*files, module]
        if not (folder / part).is_dir():
            break
        folder /= part
        files.append(folder / "__init__.py")
    # A package can hand out anything below it, also lazily, with no import statement to follow.
    return [*files, *folder.rglob("*.py")]
