"""A Gaussian mixture per class, started from k-means. Nothing in it is random."""

import math
from dataclasses import dataclass, replace
from typing import NamedTuple, Self

import numpy as np

from mlcompat.compiled.jit import kernel_input
from mlcompat.compiled.simd import NARROW
from mlcompat.core.errors import DataError
from mlcompat.core.memory import require_memory
from mlcompat.core.pool import checkpoint, cut, run_blocks
from mlcompat.data.arrays import require_length
from mlcompat.engines.gaussian import kernels
from mlcompat.toolbox.classifiers.base import Samples, SingularError, best_and_unsure
from mlcompat.toolbox.classifiers.gaussian import WithPrior

_LLOYD_STEPS = 200
_WORK_PER_CALL = 2e7


class Mixture(NamedTuple):
    weights: np.ndarray
    means: np.ndarray  # Components by features.
    covariances: np.ndarray  # Components by features by features; by 1 if diagonal.

    def scratch(self, X: np.ndarray) -> np.ndarray:
        return np.zeros((len(self.weights) + 2, X.shape[1] + NARROW))

    def log_density(self, X: np.ndarray) -> np.ndarray:
        scratch = self.scratch(X)
        if kernels.mixture_densities(kernel_input(X), *self, scratch) >= 0:
            raise SingularError("The covariance of a mixture component is singular.")
        return scratch[-1, : X.shape[1]]


class Mixtures(NamedTuple):
    classes: list[Mixture]
    prior: np.ndarray


def cluster_centres(X: np.ndarray, count: int) -> np.ndarray:
    """Run k-means from the two samples farthest apart, then each farthest from the centres."""
    X = kernel_input(X)
    pairs = run_blocks(
        lambda span: kernels.farthest_pair(X, span.start, span.stop), cut(X.shape[1], 4 * X.size)
    )
    chosen = list(max(pairs, key=lambda pair: pair[0])[1:])[:count]
    nearest, owners = np.empty((2, X.shape[1]))
    while len(chosen) < count:
        kernels.assign(X, X.T[chosen].copy(), nearest, owners)
        chosen.append(nearest.argmax())
    centres = X.T[chosen].copy()
    kernels.lloyd(X, centres, _LLOYD_STEPS)
    return centres


@dataclass(frozen=True)
class MixtureClassifier(WithPrior):
    name = "gmmc"
    components: tuple[int, ...] = (2,)  # One count for all classes, or one each.
    kind: int = kernels.DIAGONAL
    iteration_limit: int = 100
    least_gain: float = 2.0**-52
    least_variance: float = 2.0**-52

    def without_classes(self, present: np.ndarray) -> Self:
        counts = self.components if len(self.components) == 1 else np.take(self.components, present)
        return replace(super().without_classes(present), components=tuple(counts))

    def fit(self, samples: Samples) -> Mixtures:
        if len(self.components) > 1:
            require_length(self.components, len(samples.labels), "gaussianNum", per="class")
        classes = [
            self._fit_class(samples, code, members)
            for code, members in enumerate(samples.by_class())
        ]
        return Mixtures(classes, self.prior_of(samples))

    def _fit_class(self, samples: Samples, code: int, members: np.ndarray) -> Mixture:
        X = kernel_input(samples.X.take(members, 1))
        count = self.components[code % len(self.components)]
        if len(members) <= count:
            raise DataError(
                f"gmmc needs more training samples than its {count} Gaussians; "
                f"{samples.class_name(code)} has {len(members)}."
            )
        spans = np.ptp(X, axis=1)
        if not spans.all():
            name = samples.names[spans.argmin()].strip()
            raise SingularError(
                f"Input {name!r} is constant in {samples.class_name(code)}, "
                "so its covariance is singular."
            )
        means = cluster_centres(X, count)
        gaps = np.square(means[:, None] - means).sum(axis=2)
        variance = math.log(2) / 2 * gaps.mean() if count > 1 else (spans.mean() / 5) ** 2
        is_full = self.kind == kernels.FULL
        require_memory(24 * count * len(X) ** (1 + is_full), "A covariance for each Gaussian")
        shape = np.eye(len(X)) if is_full else np.ones((len(X), 1))
        mixture = Mixture(np.full(count, 1 / count), means, np.array([variance * shape] * count))

        settings = self.kind, self.least_gain, self.least_variance
        scratch, likelihood = mixture.scratch(X), -math.inf
        burst = max(int(_WORK_PER_CALL / (count * len(members) * (shape.size + 5))), 1)
        for done in range(0, self.iteration_limit, burst):
            checkpoint()
            steps = min(burst, self.iteration_limit - done)
            likelihood, is_done = kernels.maximize_likelihood(
                X, tuple(mixture), scratch, settings, steps, likelihood
            )
            if is_done:
                break
        if math.isnan(likelihood):
            raise SingularError(
                f"A covariance in the mixture of {samples.class_name(code)} became singular; "
                "use fewer Gaussians, or another covType."
            )
        return mixture

    def scores(self, model: Mixtures, X: np.ndarray) -> np.ndarray:
        densities = np.array([mixture.log_density(X) for mixture in model.classes])
        if not np.isfinite(densities).all():
            raise DataError("The input is too far from the training samples to score.")
        return densities + np.log(model.prior / model.prior.sum())[:, None]

    def shortcut(self, samples: Samples) -> tuple[np.ndarray, np.ndarray]:
        """Only the class of the sample that is left out needs a new mixture."""
        model, members = self.fit(samples), samples.by_class()
        scores = self.scores(model, samples.X)

        def rescore(sample: int) -> None:
            code = samples.codes[sample]
            mixture = self._fit_class(samples, code, members[code][members[code] != sample])
            share = (model.prior[code] - (self.prior is None)) / model.prior.sum()
            scores[code, sample] = mixture.log_density(samples.X[:, [sample]])[0] + np.log(share)

        run_blocks(rescore, range(len(samples.codes)))
        return best_and_unsure(scores)
