"""An unfitted ensemble: which options go together, and what they default to."""

import math
from collections.abc import Mapping
from typing import Any, ClassVar, Self, cast

from mlcompat.core.errors import OptionError
from mlcompat.core.objects import remembered
from mlcompat.core.structs import Struct
from mlcompat.data.dataset import Dataset, classes_of
from mlcompat.learners.ensemble.classification import (
    ClassificationBaggedEnsemble,
    ClassificationEnsemble,
)
from mlcompat.learners.ensemble.full import FullEnsemble
from mlcompat.learners.ensemble.methods import METHODS, PARTICULAR_OPTIONS
from mlcompat.learners.ensemble.options import (
    ALL_SUBSETS,
    TEMPLATES,
    ClassificationEnsembleOptions,
    RegressionEnsembleOptions,
)
from mlcompat.learners.ensemble.partitioned import (
    ClassificationPartitionedEnsemble,
    RegressionPartitionedEnsemble,
)
from mlcompat.learners.ensemble.regression import RegressionBaggedEnsemble, RegressionEnsemble
from mlcompat.learners.ensemble.training import Training
from mlcompat.learners.tree.rows import ClassifierOfTrees, RegressorOfTrees
from mlcompat.learners.tree.template import TreeTemplate
from mlcompat.models.partitioned import PartitionedModel
from mlcompat.models.template import Draws, Template
from mlcompat.partitions.cvpartition import cvpartition

_UNPRUNED = {"MergeLeaves": False, "Prune": False}


class EnsembleTemplate(Template):
    Method = "Ensemble"
    _plain: ClassVar[type[FullEnsemble]]
    _bagged: ClassVar[type[FullEnsemble]]
    _partitioned: ClassVar[type[PartitionedModel]]

    def check(self) -> None:
        """Without a Method, some checks must wait until the data has settled it."""
        given = self.given
        if "Method" not in given:
            return
        name, method = given.Method, METHODS[given.Method]
        if self.Type not in method.tasks:
            raise OptionError(f"Method={name!r} is for {method.tasks[0]}, and not for {self.Type}.")
        for option in PARTICULAR_OPTIONS:
            is_neutral = option == "Resample" and given.get(option) is False
            if option in given and option not in method.options and not is_neutral:
                raise OptionError(f"{option} does not apply to Method={name!r}.")
        if given.get("Resample") is False and self._resamples:
            raise OptionError("Bag, FResample and Replace resample, so Resample cannot be 'off'.")
        if self.options.NumLearningCycles == ALL_SUBSETS and name != "Subspace":
            raise OptionError(f"NumLearningCycles={ALL_SUBSETS!r} needs Method='Subspace'.")
        allowed = ("tree",) if self.Type == "regression" else method.learners
        if (kind := self.learner.Method.lower()) not in allowed:
            listed = " or ".join(map(repr, allowed))
            raise OptionError(f"Learners must be {listed} for Method={name!r}; got {kind!r}.")

    @remembered
    def learner(self) -> Template:
        """The template of the learners, as the user gave it or named it."""
        named = self.options.Learners or ("knn" if self.options.Method == "Subspace" else "tree")
        return TEMPLATES[named].of({}) if isinstance(named, str) else cast(Template, named)

    @property
    def _resamples(self) -> bool:
        given = self.given
        is_implied = given.get("Method") == "Bag" or "FResample" in given or "Replace" in given
        return is_implied or bool(given.get("Resample"))

    @remembered
    def parameters(self) -> Struct:
        options = self.options
        return Struct(
            options,
            Resample=self._resamples,
            Learners=self.learner,
            Type=self.Type,
            NLearn=options.NumLearningCycles,
        )

    def resolved(self, data: Dataset) -> Self:
        """Give the template with its Method, which by default follows from the data."""
        return self if "Method" in self.given else self.replace(Method=self._default_method(data))

    def extended(self, count: int) -> Self:
        if self.options.NumLearningCycles == ALL_SUBSETS:
            raise OptionError(f"An ensemble of {ALL_SUBSETS!r} has no learner left to add.")
        return self.replace(NumLearningCycles=self.options.NumLearningCycles + count)

    def fit(self, data: Dataset) -> FullEnsemble:
        training, rounds = self.resolved(data)._training(data), self.options.NumLearningCycles
        if rounds == ALL_SUBSETS:
            rounds = math.comb(len(data.encoding.names), self.options.NPredToSample)
        training.run(rounds, self.options.NPrint)
        return self._model(training, data)

    def resumed(self, model: FullEnsemble, count: int, print_every: int | str) -> FullEnsemble:
        template, data = self.extended(count), model._training_data()
        training = self.resolved(data)._training(data)
        training.continue_from(model)
        training.run(count, print_every)
        return template._model(training, data)

    def cross_validated(self, data: Dataset, partition: cvpartition) -> Any:
        """Settle the Method first, so that a fold that lacks a class has the same."""
        return self._partitioned._train(self.resolved(data), data, partition)

    @property
    def draws(self) -> Draws:
        """An ensemble that prints counts as "unknown", so that its fits come one by one."""
        options = self.options
        picks = options.Method in ("RUSBoost", "Subspace") or self._resamples
        samples = self.learner.given.get("NumVariablesToSample", "all") != "all"
        return "unknown" if picks or samples or options.NPrint != "off" else "nothing"

    def _default_method(self, data: Dataset) -> str:
        raise NotImplementedError

    def _check_data(self, data: Dataset) -> None:
        """Refuse data that the Method cannot take."""

    def _training(self, data: Dataset) -> Training:
        self._check_data(data)
        return Training(self.parameters, self._completed_learner(data), data)

    def _completed_learner(self, data: Dataset) -> Template:
        """Lay the ensemble's own defaults under the options of its learners."""
        learner, method = self.learner, METHODS[self.options.Method]
        if not isinstance(learner, TreeTemplate):
            return learner.of({"DiscrimType": "pseudoLinear"} | learner.given)
        task = "regression" if method.vote == "sign" else self.Type
        defaults = method.tree_defaults or _forest_defaults(task, len(data.encoding.names))
        return learner.for_task(task, **_UNPRUNED, **defaults)

    def _model(self, training: Training, data: Dataset) -> FullEnsemble:
        kind = self._bagged if self._resamples else self._plain
        return kind._fitted(self, data, **training.fields())

    def _title(self) -> str:
        return f"Fit template for {self.Type} {self.options.Method or self.Method}.\n"

    def _displayed(self) -> Mapping[str, object]:
        shown = {"Type": self.Type, "Method": self.options.Method}
        shown |= {"LearnerTemplates": self.learner.Method, "NLearn": self.parameters.NLearn}
        return shown | {name: self.given[name] for name in PARTICULAR_OPTIONS if name in self.given}


def _forest_defaults(task: str, predictors: int) -> dict[str, int]:
    """Give the settings of Breiman's (2001) random forest."""
    if task == "classification":
        leaf, sampled = 1, math.sqrt(predictors)
    else:
        leaf, sampled = 5, predictors / 3
    return {"MinLeafSize": leaf, "MinParentSize": 2, "NumVariablesToSample": math.ceil(sampled)}


class ClassificationEnsembleTemplate(EnsembleTemplate, ClassifierOfTrees):
    """An unfitted ensemble of classifiers, from `templateEnsemble`."""

    Options = ClassificationEnsembleOptions
    _plain, _bagged = ClassificationEnsemble, ClassificationBaggedEnsemble
    _partitioned = ClassificationPartitionedEnsemble

    def _default_method(self, data: Dataset) -> str:
        if self.learner.Method != "Tree":
            return "Subspace"
        return "AdaBoostM2" if _present_classes(data) > 2 else "LogitBoost"

    def _check_data(self, data: Dataset) -> None:
        name, size, count = self.options.Method, self.options.NPredToSample, _present_classes(data)
        if METHODS[name].vote != "output" and count > 2:
            raise OptionError(
                f"Method={name!r} takes two classes, and Y has {count}; use 'AdaBoostM2' or 'Bag'."
            )
        if name == "AdaBoostM2" and len(classes_of(data)) < 3:
            raise OptionError("Method='AdaBoostM2' takes three or more classes; use 'AdaBoostM1'.")
        if size > len(data.encoding.names):
            raise OptionError(
                f"NPredToSample must be at most the number of predictors, "
                f"{len(data.encoding.names)}; got {size}."
            )


def _present_classes(data: Dataset) -> int:
    return int((classes_of(data).prior > 0).sum())


class RegressionEnsembleTemplate(EnsembleTemplate, RegressorOfTrees):
    """An unfitted ensemble of regression trees, from `templateEnsemble`."""

    Options = RegressionEnsembleOptions
    _plain, _bagged = RegressionEnsemble, RegressionBaggedEnsemble
    _partitioned = RegressionPartitionedEnsemble

    def _default_method(self, data: Dataset) -> str:
        return "LSBoost"
