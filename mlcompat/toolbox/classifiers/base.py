"""What every classifier engine takes and gives, and leave-one-out by retraining."""

import math
from collections.abc import Callable, Sequence
from typing import Any, NamedTuple

import numpy as np

from mlcompat.core.errors import DataError
from mlcompat.core.notices import warn
from mlcompat.core.pool import checkpoint, run_blocks
from mlcompat.core.progress import progress
from mlcompat.data.labels import level_names

# Scores closer than this, relative to their size, may be ordered by rounding.
_NEAR_TIE = 1e-7
_FEWEST_SAMPLES_FOR_THREADS = 1000


class SingularError(DataError):
    """These inputs give a singular covariance, though others of the same samples may not."""


class Samples(NamedTuple):
    """``X`` is features by samples. ``codes`` index ``labels``, and every label occurs."""

    X: np.ndarray
    codes: np.ndarray
    labels: np.ndarray
    names: Sequence[str]
    groups: np.ndarray | None = None  # Samples with the same code are left out together.
    warn: Callable[[str], None] = warn  # A search gathers the warnings of its many fits.

    def features(self, subset: Sequence[int]) -> "Samples":
        return self._replace(X=self.X[list(subset)], names=[self.names[each] for each in subset])

    def by_class(self) -> list[np.ndarray]:
        return [np.flatnonzero(self.codes == code) for code in range(len(self.labels))]

    def class_name(self, code: int) -> str:
        return f"class {level_names(self.labels)[code]}"


class Classifier:
    """An engine holds its options. Predictions are class codes."""

    name: str
    is_compiled = True  # Compiled code frees the GIL, so it can gain from threads.

    def fit(self, samples: Samples) -> Any:
        raise NotImplementedError

    def scores(self, model: Any, X: np.ndarray) -> np.ndarray:
        """Score each class for each sample; NaN if the classifier has no scores."""
        raise NotImplementedError

    def predict(self, model: Any, X: np.ndarray) -> np.ndarray:
        return self.scores(model, X).argmax(axis=0)

    def shortcut(self, samples: Samples) -> tuple[np.ndarray, np.ndarray]:
        """Give leave-one-out predictions cheaply, and mark those that need real retraining."""
        return np.zeros_like(samples.codes), np.ones(len(samples.codes), bool)

    def without_classes(self, present: np.ndarray) -> "Classifier":
        """Adapt per-class options to a training set that has only the ``present`` classes."""
        return self

    def predict_after(self, samples: Samples, train: np.ndarray, X: np.ndarray) -> np.ndarray:
        """Train on some of the samples, and classify X."""
        checkpoint()
        present, codes = np.unique(samples.codes[train], return_inverse=True)
        engine = self if len(present) == len(samples.labels) else self.without_classes(present)
        labels = samples.labels[present]
        model = engine.fit(
            samples._replace(X=samples.X[:, train], codes=codes, labels=labels, groups=None)
        )
        predicted = engine.predict(model, X)
        is_class = (predicted >= 0) & (predicted < len(present))  # Least squares can give others.
        beyond = np.where(predicted < 0, predicted, predicted + len(samples.labels) - len(present))
        return np.where(is_class, present.take(predicted, mode="clip"), beyond)

    def leave_one_out(self, samples: Samples) -> np.ndarray:
        if samples.groups is None:
            predicted, unsure = self.shortcut(samples)
            groups = np.arange(len(predicted))
            left = groups[unsure]
        else:
            predicted, groups = np.zeros_like(samples.codes), samples.groups
            left = np.unique(groups)
        with progress("Leave-one-out", len(left)) as advance:
            for group in left:
                held = groups == group
                predicted[held] = self.predict_after(samples, ~held, samples.X[:, held])
                advance()
        return predicted

    def hits(self, samples: Samples, kept: Sequence[int], candidates: Sequence[int]) -> np.ndarray:
        """Count the leave-one-out hits of the kept features with each candidate added.

        The count is NaN where a covariance is singular.
        """

        def count(candidate: int) -> float:
            try:
                predicted = self.leave_one_out(samples.features([*kept, candidate]))
            except SingularError:
                return math.nan
            return int(np.count_nonzero(predicted == samples.codes))

        if self.gains_from_threads(samples):
            return np.array(run_blocks(count, candidates))
        return np.array([count(candidate) for candidate in candidates])

    def gains_from_threads(self, samples: Samples) -> bool:
        """Tell whether one leave-one-out spends most of its time outside Python."""
        return self.is_compiled and len(samples.codes) >= _FEWEST_SAMPLES_FOR_THREADS


def best_and_unsure(scores: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
    """Pick each sample's best class, and mark near ties and scores that are not finite."""
    best = scores.max(axis=0)
    with np.errstate(invalid="ignore"):
        close = scores >= best - _NEAR_TIE * (1 + np.abs(best))
    return scores.argmax(axis=0), (close.sum(axis=0) != 1) | ~np.isfinite(best)
