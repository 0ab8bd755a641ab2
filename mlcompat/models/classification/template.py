"""The template of any classifier: how labels are read, and how rows are weighted."""

from typing import ClassVar, cast

import numpy as np

from mlcompat.core.errors import DataError
from mlcompat.core.structs import Struct
from mlcompat.data.arguments import read_arguments
from mlcompat.data.arrays import Data
from mlcompat.data.classes import ClassOptions, read_classes
from mlcompat.data.dataset import Dataset, classes_of
from mlcompat.data.labels import MISSING, read_labels
from mlcompat.models.classification.partitioned import ClassificationPartitionedModel
from mlcompat.models.template import Template
from mlcompat.partitions.cvpartition import cvpartition


class ClassifierTemplate(Template):
    Type = "classification"
    _fewest_classes: ClassVar[int] = 2
    _partitioned: ClassVar[type[ClassificationPartitionedModel]] = ClassificationPartitionedModel

    def read(self, X: Data, Y: Data, options: Struct) -> Dataset:
        arguments = read_arguments(X, Y, options, read_labels)
        classes, codes = read_classes(arguments.y, arguments.weights, cast(ClassOptions, options))
        is_kept = (codes != MISSING) & (arguments.weights > 0) & (classes.prior > 0)[codes]
        data = Dataset.of(arguments._replace(y=codes), classes).keep(is_kept)
        present = np.flatnonzero(classes.totals(data.y, data.weights))
        if 0 < len(present) < self._fewest_classes:
            raise DataError(
                f"Y must hold at least {self._fewest_classes} classes; the rows that ClassNames, "
                f"Prior and Weights leave have only the one class {classes.name(present[0])}."
            )
        data.predictors.require_moderate()
        transform = options.get("ScoreTransform", "none")
        response = data.response._replace(transform=transform)
        return self.with_categories(data._replace(response=response))

    def with_categories(self, data: Dataset) -> Dataset:
        """Make categorical any further predictors that the learner's options treat so."""
        return data

    def weighted(self, data: Dataset) -> Dataset:
        """Make the prior sum to 1, and each class's weights sum to its prior."""
        totals = self._class_totals(data)
        classes = classes_of(data).balanced(totals)
        weights = classes.reweighted(data.y, data.given_weights, totals)
        return data._replace(classes=classes, weights=weights)

    def _class_totals(self, data: Dataset) -> np.ndarray:
        return classes_of(data).totals(data.y, data.given_weights)

    def cross_validated(
        self, data: Dataset, partition: cvpartition
    ) -> ClassificationPartitionedModel:
        return self._partitioned._train(self, data, partition)

    @property
    def refits_folds(self) -> bool:
        """Whether a partitioned model keeps only `out_of_fold_scores`, and no model per fold.

        That suits a learner that draws nothing and either holds its rows or has a shortcut.
        """
        return False

    def out_of_fold_scores(self, data: Dataset, fold_of_row: np.ndarray) -> np.ndarray | None:
        """Score all folds' test rows at once, or give None to have each fold fitted in turn.

        ``fold_of_row`` counts from 1; a row with 0 only trains, and gets NaN. The posteriors must
        be those of the loop written out. It is called only where `refits_folds` holds.
        """
        return None
