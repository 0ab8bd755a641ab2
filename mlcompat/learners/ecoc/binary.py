"""The binary problem of one column of a coding matrix."""

from typing import Any, cast

import numpy as np

from mlcompat.core.errors import DataError, FitError
from mlcompat.core.notices import held_warnings
from mlcompat.core.objects import remembered
from mlcompat.core.wording import describe
from mlcompat.data.classes import Classes, normalized
from mlcompat.data.dataset import Dataset, Response
from mlcompat.data.labels import level_names
from mlcompat.learners.ecoc.options import VerboseOption
from mlcompat.learners.svm.classification import ClassificationSVM, SVMTemplate
from mlcompat.models.classification.template import ClassifierTemplate
from mlcompat.models.fitting import draw_partition
from mlcompat.models.model import HoldsData
from mlcompat.models.partitioned import fold_jobs
from mlcompat.models.template import Draws, Template

_LABELS = np.array([-1, 1])
_RESPONSE = Response()


class ColumnTemplate(Template):
    """A learner on the two sides of a column. Its job holds all rows until its turn comes."""

    Options = VerboseOption
    learner: ClassifierTemplate
    classes: Classes
    codes: np.ndarray  # Of each class.
    number: int  # Of the column, from 1.
    count: int  # Of all columns.

    def weighted(self, data: Dataset) -> Dataset:
        """Give a view of the column's rows, labelled -1 and 1, with their empirical prior."""
        codes = self.codes[data.y]
        (rows,) = codes.nonzero()
        sides, weights = (codes[rows] > 0).astype(np.int64), data.weights[rows]
        shares, cost = normalized(np.bincount(sides, weights, 2)), self._cost()
        binary = Dataset(
            predictors=data.predictors,
            rows=rows if data.rows is None else data.rows[rows],
            y=sides,
            weights=weights,
            given_weights=weights,
            classes=Classes(names=_LABELS, prior=shares, shares=shares, given_cost=cost),
            response=_RESPONSE,
            rows_used=None,
        )
        return self.learner.weighted(binary)

    def _cost(self) -> np.ndarray | None:
        """Average the costs between the two sides, each weighted by both classes' priors."""
        prior, cost = self.classes.prior, self.classes.given_cost
        if cost is None:
            return None

        def mean(true: np.ndarray, predicted: np.ndarray) -> float:
            weights = np.outer(prior[true], prior[predicted])
            return float(np.average(cost[np.ix_(true, predicted)], weights=weights))

        negative, positive = self.codes < 0, self.codes > 0
        costs = np.array([[0, mean(negative, positive)], [mean(positive, negative), 0]])
        return costs if costs.any() else None  # Sides that cost nothing to confuse count alike.

    def fit(self, data: Dataset) -> HoldsData:
        if self.given.Verbose:
            negative, positive = np.bincount(data.y)
            print(
                f"Training binary learner {self.number} ({self.learner.Method}) out of "
                f"{self.count} with {negative} negative and {positive} positive observations."
            )
        try:
            return self.learner.fit(data)
        except (DataError, FitError) as error:
            raise type(error)(
                f"{error} That was in binary learner {self.number}, whose class -1 stands for "
                f"{self._names(-1)} and class 1 for {self._names(1)}."
            ) from error

    def _names(self, code: int) -> str:
        return describe(level_names(self.classes.levels[self.codes == code]))

    @property
    def draws(self) -> Draws:
        return draws_of(self.learner)

    def skip(self, data: Dataset) -> None:
        self.learner.skip(data)


class WithPosterior(SVMTemplate):
    """An SVM that is followed at once by `fitPosterior`."""

    @remembered
    def _plain(self) -> SVMTemplate:
        return SVMTemplate(given=self.given)

    def fit(self, data: Dataset) -> Any:
        model = cast(ClassificationSVM, self._plain.fit(data))
        with held_warnings():  # Among many pairs of classes, separable ones are no surprise.
            return model.fitPosterior()

    @property
    def draws(self) -> Draws:
        return "unknown" if self._plain.draws == "unknown" else "planned"

    def skip(self, data: Dataset) -> None:
        self._plain.skip(data)
        partition = draw_partition(data, {})
        if self._plain.draws != "nothing":
            for job in fold_jobs(self._plain, data, partition):
                job.skip()


def draws_of(learner: ClassifierTemplate) -> Draws:
    """A learner that prints a log counts as "unknown", so that its fits come one by one."""
    return "unknown" if learner.options.get("Verbose") else learner.draws
