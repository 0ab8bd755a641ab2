"""Thin scikit-learn estimators; they need the extra ``[sklearn]``.

They follow scikit-learn's conventions. An integer ``random_state`` draws what ``rng(seed)`` would,
without touching that stream; None draws from it.
"""

import contextlib
import numbers
from collections.abc import Mapping, Sequence
from typing import Self, cast

import numpy as np
from numpy.typing import ArrayLike

from mlcompat.core.rules import NONNEGATIVE, choice, integer
from mlcompat.core.structs import Struct
from mlcompat.learners.network.regression import fitrqnet
from mlcompat.selection.nca.classification import fscnca
from mlcompat.selection.nca.regression import fsrnca
from mlcompat.stats.stream import Stream, stream_at
from mlcompat.toolbox.design_sets import designSet
from mlcompat.toolbox.searches import inputSelectSequential

try:
    from sklearn.base import BaseEstimator, RegressorMixin
    from sklearn.feature_selection import SelectorMixin
    from sklearn.utils import Tags, check_random_state
    from sklearn.utils.multiclass import check_classification_targets, type_of_target
    from sklearn.utils.validation import check_is_fitted, validate_data
except ImportError as error:
    raise ImportError(
        "mlcompat.sklearn needs the extra mlcompat[sklearn]: pip install 'scikit-learn>=1.6'"
    ) from error

__all__ = ["NCASelector", "QuantileNetworkRegressor", "SequentialSelector"]

Seed = int | np.random.RandomState | None


def _seeded(random_state: Seed) -> contextlib.AbstractContextManager[object]:
    if random_state is None:
        return contextlib.nullcontext()
    if not isinstance(random_state, numbers.Integral):
        random_state = check_random_state(random_state).randint(2**31)
    return stream_at(Stream(integer(0, 2**32 - 1).check("random_state", random_state)).position)


class _Selector(SelectorMixin, BaseEstimator):
    selected_: np.ndarray

    def _get_support_mask(self) -> np.ndarray:
        check_is_fitted(self)
        return np.isin(np.arange(self.n_features_in_), self.selected_)

    def __sklearn_tags__(self) -> Tags:
        tags = super().__sklearn_tags__()
        tags.target_tags.required = True
        return tags


class NCASelector(_Selector):
    """Select features by their weight in `fsrnca` or `fscnca`.

    Parameters
    ----------
    alpha : float, optional
        Lambda; 1/n by default.
    n_features_to_select : int, optional
        Keep this many. By default ``threshold`` decides.
    threshold : float, default 0.02
        Keep weights of at least this fraction of the largest.
    task : "auto", "classification" or "regression"
        "auto" takes floats with more than two values as regression, and all else as classes.
    standardize : bool, default True
    solver : str, optional
    max_iter : int, optional
    random_state : int or RandomState, optional

    Attributes
    ----------
    feature_importances_ : ndarray
    selected_ : ndarray
        From 0, the heaviest first.
    model_ : the NCA model

    Examples
    --------
    >>> from mlcompat.sklearn import NCASelector
    >>> X = np.random.default_rng(0).normal(size=(80, 4))
    >>> NCASelector(n_features_to_select=1).fit(X, 3 * X[:, 2]).get_support(indices=True)
    array([2])
    """

    def __init__(
        self,
        alpha: float | None = None,
        *,
        n_features_to_select: int | None = None,
        threshold: float = 0.02,
        task: str = "auto",
        standardize: bool = True,
        solver: str | None = None,
        max_iter: int | None = None,
        random_state: Seed = None,
    ) -> None:
        self.alpha = alpha
        self.n_features_to_select = n_features_to_select
        self.threshold = threshold
        self.task = task
        self.standardize = standardize
        self.solver = solver
        self.max_iter = max_iter
        self.random_state = random_state

    def fit(self, X: ArrayLike, y: ArrayLike) -> Self:
        X, y = validate_data(self, X, y, ensure_min_samples=2)
        task = choice("auto", "classification", "regression").check("task", self.task)
        threshold = NONNEGATIVE.check("threshold", self.threshold)
        if task == "auto":
            is_binary = type_of_target(y, raise_unknown=True) == "binary"
            is_float = np.asarray(y).dtype.kind == "f"
            task = "regression" if is_float and not is_binary else "classification"
        with _seeded(self.random_state):
            self.model_ = (fsrnca if task == "regression" else fscnca)(
                X,
                y,
                Lambda=self.alpha,
                Standardize=self.standardize,
                Solver=self.solver,
                IterationLimit=self.max_iter,
            )
        self.feature_importances_ = weights = np.array(self.model_.FeatureWeights)
        self.n_iter_ = len(cast(Struct, self.model_.FitInfo).Iteration)
        ranked = self.model_.selectFeatures(NumFeatures=self.n_features_to_select) - 1
        is_heavy = weights[ranked] >= threshold * weights.max()
        self.selected_ = ranked if self.n_features_to_select else ranked[is_heavy]
        return self


class SequentialSelector(_Selector):
    """Select features by `inputSelectSequential`: forward, by leave-one-out accuracy.

    Parameters
    ----------
    classifier : str or estimator, default "knnc"
    max_features : int, optional
        The number of steps; the best subset on the way is kept.
    param : dict, optional
        The classifier's options.

    Attributes
    ----------
    selected_ : ndarray
        From 0, in the order of selection.
    score_ : float
    result_ : InputSelection

    Examples
    --------
    >>> from mlcompat.sklearn import SequentialSelector
    >>> DS = ml.prData("iris")
    >>> SequentialSelector(max_features=2).fit(DS.input.T, DS.output).selected_
    array([2, 3])
    """

    def __init__(
        self,
        classifier: str | BaseEstimator = "knnc",
        *,
        max_features: int | None = None,
        param: Mapping[str, object] | None = None,
    ) -> None:
        self.classifier = classifier
        self.max_features = max_features
        self.param = param

    def fit(self, X: ArrayLike, y: ArrayLike) -> Self:
        X, y = validate_data(self, X, y, ensure_min_samples=2)
        check_classification_targets(y)
        arguments = self.max_features, self.classifier, self.param
        self.result_ = inputSelectSequential(designSet(X, y), *arguments, plotOpt=0, Verbose=0)
        self.selected_, self.score_ = self.result_.bestSelectedInput - 1, self.result_.bestRecogRate
        return self


class QuantileNetworkRegressor(RegressorMixin, BaseEstimator):
    """Predict quantiles by `fitrqnet`.

    Parameters
    ----------
    quantiles : float or sequence, default 0.5
        With a sequence, ``predict`` gives a column each, and ``score`` uses the one nearest 0.5.
    hidden_layer_sizes : int or sequence, default 10
    activation : "relu", "tanh", "sigmoid" or "none"
    alpha : float, default 0
        Lambda.
    standardize : bool, default True
    max_iter : int, default 1000
    random_state : int or RandomState, optional

    Attributes
    ----------
    model_ : CompactRegressionQuantileNeuralNetwork
    n_iter_ : int

    Examples
    --------
    >>> from mlcompat.sklearn import QuantileNetworkRegressor
    >>> X = np.linspace(0, 1, 30)[:, None]
    >>> QuantileNetworkRegressor([0.1, 0.9], random_state=0).fit(X, X[:, 0]).predict(X).shape
    (30, 2)
    """

    def __init__(
        self,
        quantiles: float | Sequence[float] = 0.5,
        *,
        hidden_layer_sizes: int | Sequence[int] = 10,
        activation: str = "relu",
        alpha: float = 0.0,
        standardize: bool = True,
        max_iter: int = 1000,
        random_state: Seed = None,
    ) -> None:
        self.quantiles = quantiles
        self.hidden_layer_sizes = hidden_layer_sizes
        self.activation = activation
        self.alpha = alpha
        self.standardize = standardize
        self.max_iter = max_iter
        self.random_state = random_state

    def fit(self, X: ArrayLike, y: ArrayLike) -> Self:
        X, y = validate_data(self, X, y, y_numeric=True)
        with _seeded(self.random_state):
            model = fitrqnet(
                X,
                y,
                Quantiles=self.quantiles,
                LayerSizes=self.hidden_layer_sizes,
                Activations=self.activation,
                Lambda=self.alpha,
                Standardize=self.standardize,
                IterationLimit=self.max_iter,
            )
        self.model_, self.n_iter_ = model.compact(), model.ConvergenceInfo.Iterations
        return self

    def predict(self, X: ArrayLike) -> np.ndarray:
        check_is_fitted(self)
        return self.model_.predict(validate_data(self, X, reset=False))

    def score(self, X: ArrayLike, y: ArrayLike, sample_weight: ArrayLike | None = None) -> float:
        from sklearn.metrics import r2_score

        predictions = self.predict(X)
        middle = np.abs(self.model_.Quantiles - 0.5).argmin()
        column = predictions.reshape(len(predictions), -1)[:, middle]
        return float(r2_score(y, column, sample_weight=sample_weight))
