"""The toolbox's synthetic sets. It does not seed them, so only their distribution is matched."""

from collections.abc import Callable
from typing import Any

import numpy as np

from mlcompat.stats.random import rand, randn

Generated = tuple[np.ndarray, np.ndarray]


def _blobs(centres: Any, size: int, spread: Any, classes: Any = None) -> Generated:
    means = np.repeat(np.transpose(centres), size, axis=1)
    spreads = np.repeat(np.broadcast_to(spread, len(centres)), size)
    classes = classes or range(1, len(centres) + 1)
    return means + spreads * randn(*means.shape), np.repeat(classes, size)


def _square(count: int, low: float, high: float, classify: Callable[..., Any]) -> Generated:
    X = low + (high - low) * rand(2, count)
    return X, classify(*X).astype(int)


def _peaks(x: np.ndarray, y: np.ndarray) -> np.ndarray:
    height = 3 * (1 - x) ** 2 * np.exp(-(x**2) - (y + 1) ** 2)
    height -= 10 * (x / 5 - x**3 - y**5) * np.exp(-(x**2) - y**2)
    height -= np.exp(-((x + 1) ** 2) - y**2) / 3
    return 1 + (height > 0.5)


def _taiji() -> Generated:
    def classify(x: np.ndarray, y: np.ndarray) -> np.ndarray:
        return 1 + (((x > 0) | (np.hypot(x, y - 0.5) < 0.5)) & (np.hypot(x, y + 0.5) >= 0.5))

    X, classes = _square(1000, -1, 1, classify)
    inside = np.hypot(*X) < 1
    return X[:, inside], classes[inside]


def _ranks() -> Generated:
    X, classes = _blobs([[1], [2], [3], [4], [5]], 50, 1 / 3)
    order = np.argsort(X[0])
    return X[:, order], classes[order]


def _spirals() -> Generated:
    def curve(t: np.ndarray) -> np.ndarray:
        return 6.5 * (1 - t / 104) * np.array([np.sin(t * np.pi / 16), np.cos(t * np.pi / 16)])

    fine = np.linspace(0, 96, 9601)
    lengths = np.append(0, np.cumsum(np.hypot(*np.diff(curve(fine)))))
    X = curve(np.interp(np.linspace(0, lengths[-1], 97), lengths, fine))
    return np.hstack([X, -X]), np.repeat([2, 1], 97)


GENERATORS: dict[str, Callable[[], Generated]] = {
    "random2": lambda: _blobs(
        [(0.125, 0.25), (0.625, 0.25), (0.375, 0.75), (0.875, 0.75)], 100, 1 / 8
    ),
    "random3": lambda: _blobs([(0, 0, 0), (0, 5, 5), (3, 2, 4)], 100, 1),
    "random6": lambda: _blobs(np.eye(4, 6), 50, 1 / 4),
    "nonlinearSeparable": lambda: _blobs(
        [(0.125, 0.25), (0.625, 0.25), (0.155, 0.75), (0.875, 0.75), (1.011, 0.12)],
        100,
        [1 / 8] * 4 + [1 / 20],
        [1, 2, 2, 1, 1],
    ),
    "linSeparable": lambda: _square(100, -1, 1, lambda x, y: 1 + (x + y > 0)),
    "3classes": lambda: _square(100, 0, 1, lambda x, y: np.where(y > x, 1, 3 - (x + y >= 1))),
    "peaks": lambda: _square(1000, -3, 3, _peaks),
    "taiji": _taiji,
    "ltr1d": _ranks,
    "2spirals": _spirals,
}
