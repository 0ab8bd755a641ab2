"""The rounds in which an ensemble is trained."""

import math
from typing import Any

import numpy as np

from mlcompat.core.errors import FitError, SizeError
from mlcompat.core.memory import require_memory
from mlcompat.core.notices import warn, warnings_once
from mlcompat.core.pool import checkpoint
from mlcompat.core.progress import progress
from mlcompat.core.repairs import repairs_are_on, report_repair
from mlcompat.core.structs import Struct
from mlcompat.data.arrays import require_length
from mlcompat.data.dataset import Dataset, classes_of
from mlcompat.engines import boosting
from mlcompat.engines.boosting import Booster, Step
from mlcompat.engines.trees.sampling import draw_bag, draw_rows, sample_size
from mlcompat.learners.ensemble.full import BaggedEnsemble, FullEnsemble
from mlcompat.learners.ensemble.members import class_pair
from mlcompat.learners.ensemble.methods import BINARY_LOSSES, METHODS
from mlcompat.learners.ensemble.weak import ModelFitter, Sample, TreeFitter
from mlcompat.learners.tree.rows import cost_weights
from mlcompat.learners.tree.template import TaskTemplate
from mlcompat.models.template import Template
from mlcompat.stats.stream import current_stream

_COMPLETED = "Terminated normally after completing the requested number of training cycles."
_MOST_ROUNDS = 10**6
_VOTE_OF_ONE = Step(1.0, 0.0)


class Training:
    """An ensemble in the making. Its ``options`` leave nothing to a default that varies."""

    def __init__(self, options: Struct, learner: Template, data: Dataset) -> None:
        self._options, self._data, self._method = options, data, METHODS[options.Method]
        self._fitter: Any = (
            TreeFitter(learner, data)
            if isinstance(learner, TaskTemplate)
            else ModelFitter(learner, data, options)
        )
        self._booster = _booster(options, data)
        self._steps: list[Step] = []
        self._in_bag: list[np.ndarray] = []
        self._reason = _COMPLETED

    def continue_from(self, model: FullEnsemble) -> None:
        """Take a model's learners. Replaying them gives back the state after its last round."""
        for learner in self._fitter.learners_of(model):
            checkpoint()
            self._judge(learner)
            self._fitter.keep(learner)
        errors = model.FitInfo if self._method.boosts else np.zeros(model.NumTrained)
        self._steps = [Step(*pair) for pair in zip(model.TrainedWeights, errors, strict=True)]
        if isinstance(model, BaggedEnsemble):
            self._in_bag = list(model.UseObsForLearner.T)

    def run(self, rounds: int, print_every: int | str) -> None:
        if rounds > _MOST_ROUNDS:
            raise SizeError(f"NumLearningCycles asks for more than {_MOST_ROUNDS:,} learners.")
        if self._options.Resample:
            require_memory(2 * rounds * len(self._data), f"An ensemble of {rounds:,} learners")
        is_quiet = isinstance(print_every, str)
        if not is_quiet:
            print(f"Training {self._options.Method}...")
        with progress("Learners", rounds, shown=is_quiet) as advance, warnings_once():
            for number in range(1, rounds + 1):
                checkpoint()
                if not self._round():
                    break
                advance()
                if not is_quiet and number % int(print_every) == 0:
                    print(f"Grown weak learners: {number}")

    def fields(self) -> dict[str, object]:
        """Give the full ensemble's own fields."""
        weights, errors = np.array(self._steps).reshape(-1, 2).T.copy()
        boosts = self._method.boosts
        fields: dict[str, object] = self._fitter.fields() | {
            "TrainedWeights": weights,
            "CombineWeights": "WeightedSum" if boosts else "WeightedAverage",
            "FitInfo": errors if boosts else np.empty(0),
            "ReasonForTermination": self._reason,
            "_vote": self._method.vote,
        }
        if self._data.classes is not None:
            fields["_suited_loss"] = BINARY_LOSSES.get(self._options.Method, "quadratic")
        if self._options.Resample:
            fields["UseObsForLearner"] = np.array(self._in_bag, bool).reshape(-1, len(self._data)).T
        return fields

    def _round(self) -> bool:
        """Fit one learner, and tell whether the training can go on."""
        sample = self._sample()
        learner = self._fitter.fit(sample)
        step = self._judge(learner)
        if not math.isfinite(step.error):
            raise FitError(f"{self._options.Method} has diverged; try a smaller LearnRate.")
        if not math.isnan(step.weight):
            self._keep(learner, step, sample)
            return True
        self._reason = _reason(self._options.Method, step.error)
        if not self._steps:
            self._rescue(learner, step, sample)
        return False

    def _rescue(self, learner: object, step: Step, sample: Sample) -> None:
        """Deal with a first learner that ends the training, and so would leave none."""
        name = self._options.Method
        if step.error <= 0 and repairs_are_on():
            self._keep(learner, _VOTE_OF_ONE, sample)
            report_repair(
                f"{name} discards a learner that makes no error on the training rows, and here "
                "that would have left none",
                "that learner was kept as the whole ensemble (for more, pass "
                "Learners=templateTree(MaxNumSplits=1) or Method='Bag')",
            )
        else:
            warn(
                f"{name} has ended with no learner, so every score is NaN and every label is the "
                f"class of largest Prior. {self._reason} Try other Learners, or Method='Bag'."
            )

    def _judge(self, learner: object) -> Step:
        if not self._method.boosts:
            return _VOTE_OF_ONE
        return self._booster.update(self._fitter.outputs(learner))

    def _keep(self, learner: object, step: Step, sample: Sample) -> None:
        self._fitter.keep(learner)
        self._steps.append(step)
        if self._options.Resample:
            self._in_bag.append(is_in_bag := np.zeros(len(self._data), bool))
            is_in_bag[sample.rows] = True

    def _sample(self) -> Sample:
        options, targets, weights = self._options, self._booster.targets, self._booster.weights
        if options.Method == "RUSBoost":
            rows = _undersample(self._data, weights, options.RatioToSmallest)
        elif options.Resample:
            rows = draw_bag(weights, sample_size(len(weights), options.FResample), options.Replace)
        elif weights.all():
            return Sample(None, targets, weights)
        else:
            rows = np.flatnonzero(weights)
            return Sample(rows, targets[rows], weights[rows])
        return Sample(rows, targets[rows], np.ones(len(rows)))


def _booster(options: Struct, data: Dataset) -> Booster:
    """Set up the first round. A method that does not boost poses that problem every time."""
    name, rate = options.Method, options.LearnRate
    if data.classes is None:
        return boosting.LSBoost(data.y, data.weights, rate)
    weights, is_present = cost_weights(data), data.classes.prior > 0
    if METHODS[name].vote == "sign":
        signs = np.where(data.y == class_pair(data.classes)[0], 1.0, -1.0)
        kind = boosting.LogitBoost if name == "LogitBoost" else boosting.GentleBoost
        return kind(signs, weights, rate)
    if name in ("AdaBoostM2", "RUSBoost"):
        rivals = is_present | (is_present.sum() < 2)
        pairs = boosting.RUSBoost if name == "RUSBoost" else boosting.AdaBoostM2
        return pairs(data.y, weights, rate, rivals)
    return boosting.AdaBoostM1(data.y, weights, rate)


def _undersample(data: Dataset, weights: np.ndarray, ratios: list[float] | float) -> np.ndarray:
    """Draw from each class a multiple of the smallest class's size, and shuffle all the rows."""
    count = len(classes_of(data))
    if np.size(ratios) > 1:
        require_length(ratios, count, "RatioToSmallest", per="class")
    groups = [np.flatnonzero((data.y == code) & (weights > 0)) for code in range(count)]
    smallest = min(len(group) for group in groups if len(group))
    sizes = np.maximum(np.floor(np.broadcast_to(ratios, count) * smallest + 0.5), 1)
    require_memory(64 * sizes.sum(), "The sample that RatioToSmallest asks for")
    parts = [
        group[draw_rows(weights[group], int(size), replace=len(group) < size)]
        for group, size in zip(groups, sizes, strict=True)
        if len(group)
    ]
    rows = np.concatenate(parts)
    return rows[current_stream().permutation(len(rows))]


def _reason(method: str, error: float) -> str:
    if method == "AdaBoostM1":
        state = "zero" if error <= 0 else "above one half"
        return f"Classification error from the last weak learner is {state}."
    state = "not positive" if error <= 0 else "above one half"
    return f"Pseudo-loss from the last weak learner is {state}."
