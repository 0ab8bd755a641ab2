"""A Gaussian mixture per class, started from k-means. Nothing in it is random."""

import math
from dataclasses import dataclass, replace
from typing import NamedTuple, Self

import numpy as np

from mlcompat.compiled.jit import kernel_input
from mlcompat.core.errors import DataError
from mlcompat.core.memory import require_memory
from mlcompat.core.pool import run_blocks
from mlcompat.data.arrays import require_length
from mlcompat.engines.mixture import em
from mlcompat.engines.mixture.em import Mixture
from mlcompat.engines.mixture.kmeans import cluster_centres
from mlcompat.toolbox.classifiers.base import Samples, SingularError, best_and_unsure
from mlcompat.toolbox.classifiers.gaussian import WithPrior

_USUAL_SETTINGS = em.Settings()


class Mixtures(NamedTuple):
    classes: list[Mixture]
    prior: np.ndarray


def _first_mixture(X: np.ndarray, spans: np.ndarray, count: int, is_full: bool) -> Mixture:
    """Put equal, spherical Gaussians on the k-means centres, as the toolbox does."""
    means = cluster_centres(X, count)
    gaps = np.square(means[:, None] - means).sum(axis=2)
    variance = math.log(2) / 2 * gaps.mean() if count > 1 else (spans.mean() / 5) ** 2
    columns = len(X) if is_full else 1
    require_memory(24 * count * len(X) * columns, "A covariance for each Gaussian")
    shape = np.eye(len(X)) if is_full else np.ones((len(X), 1))
    return Mixture(np.full(count, 1 / count), means, np.array([variance * shape] * count))


def _log_density(mixture: Mixture, X: np.ndarray) -> np.ndarray:
    density = em.log_density(mixture, X)
    if density is None:
        raise SingularError("The covariance of a mixture component is singular.")
    return density


@dataclass(frozen=True)
class MixtureClassifier(WithPrior):
    name = "gmmc"
    components: tuple[int, ...] = (2,)  # One count for all classes, or one each.
    settings: em.Settings = _USUAL_SETTINGS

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
        count = self.components[code if len(self.components) > 1 else 0]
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
        mixture = _first_mixture(X, spans, count, self.settings.kind == em.FULL)
        if math.isnan(em.fit_in_place(mixture, X, self.settings)):
            raise SingularError(
                f"A covariance in the mixture of {samples.class_name(code)} became singular; "
                "use fewer Gaussians, or another covType."
            )
        return mixture

    def scores(self, model: Mixtures, X: np.ndarray) -> np.ndarray:
        densities = np.array([_log_density(mixture, X) for mixture in model.classes])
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
            weight = len(members[code]) - 1 if self.prior is None else model.prior[code]
            share = weight / model.prior.sum()
            scores[code, sample] = _log_density(mixture, samples.X[:, [sample]])[0] + np.log(share)

        run_blocks(rescore, range(len(samples.codes)))
        return best_and_unsure(scores)
