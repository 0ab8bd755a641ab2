"""The refusal of a request that cannot fit in memory."""

import contextlib
from pathlib import Path

from mlcompat.core.errors import SizeError

# Where Linux's control groups, versions 2 and 1, state a container's limit in bytes.
_CONTAINER_LIMITS = ("/sys/fs/cgroup/memory.max", "/sys/fs/cgroup/memory/memory.limit_in_bytes")


def require_memory(size: float, purpose: str) -> None:
    """Refuse a request for more bytes than the machine has, before anything is allocated."""
    if size < 2**28:
        return
    import psutil

    installed = psutil.virtual_memory().total
    for path in _CONTAINER_LIMITS:
        with contextlib.suppress(OSError, ValueError):  # No such file, or "max" for no limit.
            installed = min(installed, int(Path(path).read_bytes()))
    if size > installed:
        raise SizeError(
            f"{purpose} needs {size / 1e9:,.1f} GB of memory; "
            f"this machine has {installed / 1e9:,.1f} GB."
        )
