"""The fitting of an ensemble's learners, one at a time."""

import functools
import itertools
from collections.abc import Iterator
from typing import Any, NamedTuple, cast

import numpy as np

from mlcompat.core.structs import Struct
from mlcompat.data.arrays import is_table
from mlcompat.data.classes import normalized
from mlcompat.data.dataset import Dataset, Predictors, Response, classes_of
from mlcompat.engines.trees.growth import grow
from mlcompat.engines.trees.nodes import Trees, join, no_trees
from mlcompat.engines.trees.routing import Router
from mlcompat.engines.trees.weights import class_totals, lane_sum
from mlcompat.learners.ensemble.members import Member, ModelMembers
from mlcompat.learners.ensemble.model import Ensemble
from mlcompat.learners.ensemble.options import ALL_SUBSETS
from mlcompat.learners.tree.rows import ranked
from mlcompat.learners.tree.storage import stored
from mlcompat.learners.tree.template import TaskTemplate
from mlcompat.models.template import Template
from mlcompat.stats.stream import current_stream


class Sample(NamedTuple):
    """What one learner is to fit. The other two have an entry for each of ``rows``."""

    rows: np.ndarray | None  # In the order drawn; None for all.
    targets: np.ndarray
    weights: np.ndarray


class Tree(NamedTuple):
    nodes: Trees
    stops: np.ndarray | None = None  # Of all training rows, if the growing has told them.


class TreeFitter:
    """It ranks the predictors once, for all trees."""

    def __init__(self, template: TaskTemplate, data: Dataset) -> None:
        has_classes = template.Type == "classification"
        # The weights have taken in Cost already.
        self._classes = classes_of(data)._replace(given_cost=None) if has_classes else None
        self._template, self._data = template, data
        self._settings = template.settings(data._replace(classes=self._classes))
        self._columns = ranked(data) if data.rows is None else ranked(data).take(data.rows)
        self.kept: list[Trees] = []

    @functools.cached_property
    def _matrix(self) -> np.ndarray:
        return self._data.matrix

    def fit(self, sample: Sample) -> Tree:
        weights = _tree_weights(sample, self._settings.classes)
        nodes, stops = grow(self._columns, sample.rows, sample.targets, weights, self._settings)
        stops_hold = sample.rows is None and not self._template.options.MergeLeaves
        return Tree(self._template.finished(nodes, self._classes), stops if stops_hold else None)

    def outputs(self, tree: Tree) -> np.ndarray:
        stops = Router(tree.nodes).stops(self._matrix)[0] if tree.stops is None else tree.stops
        return tree.nodes.values.take(stops, axis=0)

    def keep(self, tree: Tree) -> None:
        self.kept.append(tree.nodes)

    def learners_of(self, model: Ensemble) -> Iterator[Tree]:
        trees = model._trees("resume")
        return (Tree(trees.tree(index)) for index in range(trees.tree_count))

    def fields(self) -> dict[str, object]:
        return {
            "_nodes": stored(join(self.kept or [no_trees(self._settings.classes)])),
            "_prune_criterion": self._template.prune_criterion,
            "_learners": (),
            "UsePredForLearner": np.empty((0, 0), bool),
        }


def _tree_weights(sample: Sample, class_count: int) -> np.ndarray:
    """Rescale weights as the fit of a single tree does, since their last bits decide ties."""
    _, codes, weights = sample
    if not class_count:
        return weights / lane_sum(weights)
    totals = class_totals(weights, codes, class_count)
    return weights * normalized(normalized(totals))[codes] / np.where(totals > 0, totals, 1)[codes]


class ModelFitter:
    """It fits k-NN models or discriminants, each to the next of some sets of predictors."""

    def __init__(self, template: Template, data: Dataset, options: Struct) -> None:
        self._template, self._data, self._matrix = template, data, data.matrix
        self._count, self._is_subspace = len(data.encoding.names), options.Method == "Subspace"
        self._subsets = self._column_sets(options)
        self.kept: list[Member] = []

    def _column_sets(self, options: Struct) -> Iterator[np.ndarray]:
        """Give the subspaces of Ho (1998), or else all predictors each time."""
        count, size = self._count, options.NPredToSample
        if not self._is_subspace:
            return itertools.repeat(np.arange(count))
        if options.NumLearningCycles == ALL_SUBSETS:
            return map(np.array, itertools.combinations(range(count), size))
        draw = current_stream().partial_permutation
        return (np.sort(draw(count, size)) for _ in itertools.count())

    def fit(self, sample: Sample) -> Member:
        data, columns = self._data, next(self._subsets)
        if self._is_subspace:
            data = data._replace(predictors=_of_columns(data.predictors, columns))
        data = data if sample.rows is None else data.take(sample.rows)
        classes = classes_of(data)
        # The weights have taken in Prior and Cost already.
        classes = classes._replace(prior=classes.totals(data.y, sample.weights), given_cost=None)
        data = data._replace(given_weights=sample.weights, classes=classes, response=Response())
        model: Any = self._template.fit(self._template.weighted(data))
        return Member(model.compact(), columns)

    def outputs(self, member: Member) -> np.ndarray:
        """Give a row without scores the same score for every class."""
        return np.nan_to_num(member.scores(self._matrix))

    def keep(self, member: Member) -> None:
        self.kept.append(member)

    def learners_of(self, model: Ensemble) -> Iterator[Member]:
        return iter(cast(ModelMembers, model._engine).members)

    def fields(self) -> dict[str, object]:
        uses = np.zeros((self._count, len(self.kept)), bool)
        for index, member in enumerate(self.kept):
            uses[member.columns, index] = True
        return {
            "_nodes": None,
            "_prune_criterion": None,
            "_learners": tuple(member.model for member in self.kept),
            "UsePredForLearner": uses if self._is_subspace else np.empty((0, 0), bool),
        }


def _of_columns(predictors: Predictors, columns: np.ndarray) -> Predictors:
    X, whole = predictors.X, predictors.encoding
    places = {column: place for place, column in enumerate(columns.tolist())}
    categories = (each for each in whole.categories if each.column in places)
    encoding = whole._replace(
        names=[whole.names[column] for column in places],
        categories=tuple(each._replace(column=places[each.column]) for each in categories),
    )
    X = X.iloc[:, columns] if is_table(X) else X.take(columns, axis=1)
    return Predictors(X=X, encoding=encoding)
