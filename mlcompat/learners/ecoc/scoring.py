"""The scores of all binary learners. SVMs are scored together wherever they can share work."""

from collections.abc import Hashable
from typing import NamedTuple, TypeAlias, TypeGuard, cast

import numpy as np

from mlcompat.core.errors import DataError
from mlcompat.core.notices import warnings_once
from mlcompat.core.pool import checkpoint, run_blocks, split_into_blocks
from mlcompat.data import dummies
from mlcompat.data.encoding import Encoding
from mlcompat.engines.ecoc.machines import Hyperplanes, SharedExpansions
from mlcompat.learners.svm.classification import CompactClassificationSVM as SVM
from mlcompat.learners.svm.dual import divided
from mlcompat.models.classification.classifier import Classifier
from mlcompat.models.classification.transforms import transformed

Learners: TypeAlias = tuple[Classifier | None, ...]

_WORK_PER_VALUE = 100  # This is a low guess for a learner, per row and predictor.
_TO_PROBABILITY = ("logit", "doublelogit", "@(S)")


def gives_probabilities(learner: Classifier) -> bool:
    transform = learner.ScoreTransform
    return learner._are_posteriors() or str(transform).startswith(_TO_PROBABILITY)


def suited_loss(learner: Classifier) -> str:
    """Give the binary loss for a learner's range of scores. An ensemble names its own."""
    return (
        "quadratic" if gives_probabilities(learner) else getattr(learner, "_suited_loss", "hinge")
    )


def is_linear_svm(learner: object) -> TypeGuard[SVM]:
    return isinstance(learner, SVM) and learner.KernelParameters["Function"] == "linear"


class _Group(NamedTuple):
    """SVMs that read the rows as the first of them does."""

    numbers: list[int]
    first: SVM
    machines: Hyperplanes | SharedExpansions

    def decisions(self, matrix: np.ndarray, source: Encoding) -> np.ndarray:
        first = self.first
        matrix = first._encoding.recoded(matrix, source)
        if isinstance(self.machines, Hyperplanes):
            points = dummies.expand(matrix, first._encoding)
        else:
            points = divided(first._expanded(matrix), first.KernelParameters["Scale"])
        decisions = self.machines.decisions(points)
        is_lost = ~np.isfinite(decisions).all(axis=0)
        if not np.isnan(points[is_lost]).any(axis=1).all():
            raise DataError("The binary scores overflow; X is far larger than the training data.")
        return decisions


class Scorer:
    """It gives each learner's score for its positive side, as learners by rows."""

    def __init__(self, learners: Learners, encoding: Encoding) -> None:
        self._learners, self._encoding = learners, encoding
        alike: dict[Hashable, list[int]] = {}
        for number, learner in enumerate(learners):
            if learner is not None:
                alike.setdefault(_shared_work(learner) or number, []).append(number)
        self._groups = [self._group(numbers) for numbers in alike.values() if len(numbers) > 1]
        self._singles = [numbers[0] for numbers in alike.values() if len(numbers) == 1]
        grouped = (number for group in self._groups for number in group.numbers)
        transforms = {number: cast(SVM, learners[number]).ScoreTransform for number in grouped}
        self._transforms = {number: each for number, each in transforms.items() if each != "none"}

    def _group(self, numbers: list[int]) -> _Group:
        machines = [cast(SVM, self._learners[number]) for number in numbers]
        if is_linear_svm(machines[0]):
            return _Group(numbers, machines[0], _hyperplanes(machines))
        return _Group(numbers, machines[0], SharedExpansions.of([m._engine for m in machines]))

    def __call__(self, matrix: np.ndarray) -> np.ndarray:
        if self._groups and len(self._groups[0].numbers) == len(self._learners):
            scores = self._groups[0].decisions(matrix, self._encoding)
        else:
            scores = np.full((len(self._learners), len(matrix)), np.nan)
            for group in self._groups:
                scores[group.numbers] = group.decisions(matrix, self._encoding)
            self._score_singles(matrix, scores)
        for number, transform in self._transforms.items():
            both = np.column_stack([-scores[number], scores[number]])
            scores[number] = transformed(both, transform)[:, 1]
        return scores

    def _score_singles(self, matrix: np.ndarray, scores: np.ndarray) -> None:
        def score(block: slice) -> None:
            for number in self._singles[block]:
                checkpoint()
                learner = cast(Classifier, self._learners[number])
                raw = learner._scores(learner._encoding.recoded(matrix, self._encoding))
                scores[number] = transformed(raw, learner.ScoreTransform)[:, 1]

        with warnings_once():
            run_blocks(score, split_into_blocks(len(self._singles), _WORK_PER_VALUE * matrix.size))


def _shared_work(learner: Classifier) -> Hashable:
    """Give a key that is equal for learners which can be scored together, or else None."""
    if not isinstance(learner, SVM):
        return None
    expansion = learner._engine
    if callable(expansion.kernel.form) or not expansion.vectors.size:
        return None
    levels = tuple((*category.levels.tolist(),) for category in learner._encoding.categories)
    if is_linear_svm(learner):
        return "linear", levels
    scaling = learner.Mu.tobytes(), learner.Sigma.tobytes(), learner.KernelParameters["Scale"]
    return expansion.kernel, scaling, levels


def _hyperplanes(machines: list[SVM]) -> Hyperplanes:
    """Take each machine's Sigma and Scale into its slopes."""
    zeros = np.zeros(len(machines[0].Beta))
    centres = np.array([each.Mu if each.Mu.size else zeros for each in machines])
    sigmas = np.array([each.Sigma if each.Sigma.size else zeros for each in machines])
    scales = np.array([[each.KernelParameters["Scale"]] for each in machines])
    with np.errstate(over="ignore"):  # The scores will show it.
        slopes = np.array([each.Beta for each in machines]) / scales / np.where(sigmas, sigmas, 1)
    return Hyperplanes(centres, slopes, np.array([each.Bias for each in machines]))
