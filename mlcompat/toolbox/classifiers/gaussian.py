"""One Gaussian per class: the quadratic and the naive Bayes classifier."""

from dataclasses import dataclass, replace
from typing import NamedTuple, Self

import numpy as np

from mlcompat.compiled.jit import kernel_input
from mlcompat.core.errors import DataError
from mlcompat.core.memory import require_memory
from mlcompat.data.arrays import require_length
from mlcompat.engines.gaussian import kernels
from mlcompat.toolbox.classifiers.base import Classifier, Samples, SingularError, best_and_unsure

# Where leaving a sample out keeps less of the variance than this, the downdate has lost digits.
_LEAST_REMAINING = 1e-6


class Gaussians(NamedTuple):
    means: np.ndarray  # Classes by features.
    covariances: np.ndarray  # Classes by features by features; by 1 if diagonal.
    prior: np.ndarray


@dataclass(frozen=True)
class WithPrior(Classifier):
    prior: np.ndarray | None = None  # None stands for the class counts.

    def without_classes(self, present: np.ndarray) -> Self:
        return self if self.prior is None else replace(self, prior=self.prior[present])

    def prior_of(self, samples: Samples) -> np.ndarray:
        if self.prior is None:
            return np.bincount(samples.codes).astype(float)
        require_length(self.prior, len(samples.labels), "prior", per="class")
        return self.prior


class QuadraticClassifier(WithPrior):
    """Covariances are divided by the class size, and not regularised."""

    name = "qc"

    def fit(self, samples: Samples) -> Gaussians:
        model = self._moments(samples, len(samples.X))
        for code, (mean, covariance) in enumerate(zip(model.means, model.covariances, strict=True)):
            found = kernels.mahalanobis(samples.X[:, :0], mean, covariance)
            if found.least_unexplained == 0:
                raise SingularError(_singular(samples, code, found.weakest_feature, covariance))
        return model

    def _moments(self, samples: Samples, width: int) -> Gaussians:
        shape = len(samples.labels), len(samples.X)
        require_memory(24 * shape[0] * shape[1] * width, "A covariance matrix for each class")
        model = Gaussians(np.empty(shape), np.empty((*shape, width)), self.prior_of(samples))
        for code, members in enumerate(samples.by_class()):
            X = kernel_input(samples.X.take(members, 1))
            shares = np.full(len(members), 1 / len(members))
            kernels.moments(X, shares, model.means[code], model.covariances[code])
        return model

    def scores(self, model: Gaussians, X: np.ndarray) -> np.ndarray:
        scores = np.empty((len(model.means), X.shape[1]))
        for code, (mean, covariance, prior) in enumerate(zip(*model, strict=True)):
            found = kernels.mahalanobis(X, mean, covariance)
            scores[code] = np.log(prior) + found.log_constant - 0.5 * found.squares
        if not np.isfinite(scores.max(axis=0)).all():
            raise DataError("A covariance is singular, or the input is too far out to score.")
        return scores

    def shortcut(self, samples: Samples) -> tuple[np.ndarray, np.ndarray]:
        """Leaving a sample out is a rank-one downdate of its own class."""
        model = self.fit(samples)
        scores = self.scores(model, samples.X)
        unsure = np.zeros(len(samples.codes), bool)
        for code, members in enumerate(samples.by_class()):
            count = len(members)
            if count == 1:
                unsure[members] = True
                continue
            squares, unsure[members] = self._blocks(samples, model, code, members)
            remaining = 1 - squares / (count - 1)
            unsure[members] |= (remaining < _LEAST_REMAINING).any(axis=0)
            remaining = np.maximum(remaining, _LEAST_REMAINING)
            growth = count / (count - 1)
            change = squares - growth * squares / remaining - np.log(remaining)
            shift = 0.5 * self._free_features(samples, members)
            if self.prior is None:  # The class count, which serves as the prior, falls too.
                shift += 1
            scores[code, members] += 0.5 * change.sum(axis=0) - shift * np.log(growth)
        predicted, is_close = best_and_unsure(scores)
        return predicted, unsure | is_close

    def _blocks(
        self, samples: Samples, model: Gaussians, code: int, members: np.ndarray
    ) -> tuple[np.ndarray, np.ndarray]:
        """Give the members' squared distances in each independent block, and mark the unsure."""
        X = samples.X.take(members, 1)
        squares, _, least, _ = kernels.mahalanobis(X, model.means[code], model.covariances[code])
        nearly_singular = least * (1 - squares / (len(members) - 1)) < 10 * kernels.DEPENDENT
        return squares[None], nearly_singular

    def _free_features(self, samples: Samples, members: np.ndarray) -> int:
        return len(samples.X)


class NaiveBayes(QuadraticClassifier):
    """A variance of 0 is replaced by a hundredth of the feature's range."""

    name = "nbc"

    def fit(self, samples: Samples) -> Gaussians:
        model = self._moments(samples, 1)
        for code, feature in np.argwhere(model.covariances[..., 0] == 0):
            name, span = samples.names[feature].strip(), np.ptp(samples.X[feature])
            if span == 0:
                raise SingularError(
                    f"Input {name!r} is constant in the training set, "
                    "so every covariance is singular; remove it."
                )
            model.covariances[code, feature] = span / 100
            samples.warn(
                f"Input {name!r} is constant in {samples.class_name(code)}, "
                "so a hundredth of its range serves as the variance."
            )
        return model

    def shortcut(self, samples: Samples) -> tuple[np.ndarray, np.ndarray]:
        predicted, unsure = super().shortcut(samples)
        is_constant = [np.ptp(samples.X.take(each, 1), axis=1) == 0 for each in samples.by_class()]
        for row in samples.X[np.any(is_constant, axis=0)]:  # Without an extreme, the range shrinks.
            unsure[[row.argmin(), row.argmax()]] = True
        return predicted, unsure

    def _blocks(
        self, samples: Samples, model: Gaussians, code: int, members: np.ndarray
    ) -> tuple[np.ndarray, np.ndarray]:
        gaps = samples.X.take(members, 1) - model.means[code][:, None]
        return gaps * gaps / model.covariances[code], np.zeros(len(members), bool)

    def _free_features(self, samples: Samples, members: np.ndarray) -> int:
        return int(np.count_nonzero(np.ptp(samples.X.take(members, 1), axis=1)))


def _singular(samples: Samples, code: int, feature: int, covariance: np.ndarray) -> str:
    count, name = np.count_nonzero(samples.codes == code), samples.names[feature].strip()
    if count <= len(covariance):
        cause = f"it has only {count} training samples for {len(covariance)} inputs"
    elif covariance[feature, feature] == 0:
        cause = f"input {name!r} is constant in it"
    else:
        earlier = [each.strip() for each in samples.names[:feature]]
        cause = f"input {name!r} is a copy or a linear combination of {earlier} in it"
    return f"The covariance of {samples.class_name(code)} is singular: {cause}."
