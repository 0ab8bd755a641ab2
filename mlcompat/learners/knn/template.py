"""fitcknn and templateKNN."""

from typing import Any, Unpack

import numpy as np

from mlcompat.core.errors import DataError, OptionError
from mlcompat.core.options import matlab_call
from mlcompat.data.arrays import Data
from mlcompat.data.dataset import Dataset
from mlcompat.distances.options import TREE_DISTANCES, check_search
from mlcompat.learners.knn.folds import out_of_fold_scores
from mlcompat.learners.knn.model import ClassificationKNN
from mlcompat.learners.knn.options import FitKNNOptions, KNNOptions
from mlcompat.learners.knn.voting import distance_of, scaling_of
from mlcompat.models.classification.template import ClassifierTemplate
from mlcompat.models.fitting import fit_function, fit_model
from mlcompat.models.missing import complete_rows

_MOST_TREE_COLUMNS = 10


class KNNTemplate(ClassifierTemplate):
    Method, Options = "KNN", KNNOptions

    def check(self) -> None:
        check_search(self.given.get("Distance", "euclidean"), self.given)
        for name in ("Cov", "Scale"):
            if name in self.given and self.given.get("Standardize"):
                raise OptionError(f"{name} and Standardize exclude each other; give only one.")

    def fit(self, data: Dataset) -> ClassificationKNN:
        self._check_data(data)
        options, matrix = self.options, data.matrix
        is_narrow = matrix.shape[1] <= _MOST_TREE_COLUMNS
        suits_tree = is_narrow and distance_of(options, data.encoding) in TREE_DISTANCES
        method = options.NSMethod or ("kdtree" if suits_tree else "exhaustive")
        scaling = scaling_of(options, data.encoding, matrix, data.weights)
        model = ClassificationKNN._fitted(self, data, NSMethod=method, **scaling._asdict())
        _ = model._neighbourhood  # A singular covariance must fail now.
        return model

    @property
    def refits_folds(self) -> bool:
        return True

    def out_of_fold_scores(self, data: Dataset, fold_of_row: np.ndarray) -> np.ndarray | None:
        self._check_data(data)
        # Each fold numbers the levels in its own way, which only the Hamming distance ignores.
        if data.encoding.categories and distance_of(self.options, data.encoding) != "hamming":
            return None
        if fold_of_row.min() == fold_of_row.max():
            return None
        return out_of_fold_scores(self.options, data, fold_of_row)

    def _check_data(self, data: Dataset) -> None:
        encoding = data.encoding
        if 0 < len(encoding.categories) < len(encoding.names):
            names = [encoding.names[column] for column in encoding.categorical]
            raise DataError(
                f"k-NN needs predictors that are all numeric or all categorical; only {names} are "
                "categorical. Remove them, or turn them into columns of 0 and 1."
            )
        check_search(distance_of(self.options, encoding), self.given)
        complete_rows(data)  # It warns of many rows with NaN, which are never neighbours.


@fit_function()
def fitcknn(X: Data, Y: Data, *pairs: object, **options: Unpack[FitKNNOptions]) -> Any:
    """Fit a classifier in which the nearest training rows vote.

    Exact ties in distance go to the lower row. A training row with NaN is never a neighbour.

    Parameters
    ----------
    X : matrix or DataFrame
        The predictors must be all numeric or all categorical.
    Y : vector or str
        The labels, or the name of their column, or a formula.

    Returns
    -------
    ClassificationKNN or ClassificationPartitionedModel
        The latter comes with a cross-validation option.

    Examples
    --------
    >>> iris = ml.prData("iris")
    >>> Mdl = ml.fitcknn(iris.input.T, iris.output, "NumNeighbors", 5)
    >>> round(Mdl.resubLoss(), 4)
    0.0333
    """
    return fit_model(KNNTemplate, X, Y, options)


@matlab_call(fill_defaults=False)
def templateKNN(*pairs: object, **options: Unpack[KNNOptions]) -> KNNTemplate:
    """Keep the options of a nearest-neighbour classifier, for a function that fits many.

    Returns
    -------
    template

    Examples
    --------
    >>> ml.templateKNN("NumNeighbors", 5).Method
    'KNN'
    """
    return KNNTemplate.of(options)
