"""fitcensemble, fitrensemble, fitensemble and templateEnsemble."""

from collections.abc import Mapping
from typing import Any, Unpack

from mlcompat.core.errors import OptionError
from mlcompat.core.options import declared, matlab_call
from mlcompat.data.arrays import Data
from mlcompat.learners.ensemble.methods import METHODS
from mlcompat.learners.ensemble.options import (
    CYCLES,
    LEARNER,
    METHOD,
    FitClassificationOptions,
    FitOptions,
    FitRegressionOptions,
    Learner,
    TemplateOptions,
)
from mlcompat.learners.ensemble.template import (
    ClassificationEnsembleTemplate,
    EnsembleTemplate,
    RegressionEnsembleTemplate,
)
from mlcompat.learners.tree.template import TreeTemplate
from mlcompat.models.fitting import fit_function, fit_model

# These belong to binning and to the methods that are refused.
_REFUSED = (
    "NumBins",
    "MarginPrecision",
    "RobustErrorGoal",
    "RobustMarginSigma",
    "RobustMaxMargin",
)


@fit_function(*_REFUSED)
def fitcensemble(
    X: Data, Y: Data, *pairs: object, **options: Unpack[FitClassificationOptions]
) -> Any:
    """Fit an ensemble of classifiers; by default 100 boosted trees of up to 10 splits.

    AdaBoost and RUSBoost discard a learner that makes no error, and stop. If that is the first
    one, it is kept as the whole ensemble, with a warning; see `repairs`.

    Parameters
    ----------
    X : matrix or DataFrame
    Y : vector or str
        The labels; for a table also their column's name, or a formula.

    Returns
    -------
    ClassificationEnsemble, ClassificationBaggedEnsemble or ClassificationPartitionedEnsemble
        The second comes with resampling, and the third with a cross-validation option.

    Examples
    --------
    >>> iris = ml.prData("iris")
    >>> stumps = ml.templateTree(MaxNumSplits=1)
    >>> Mdl = ml.fitcensemble(iris.input.T, iris.output, Learners=stumps)
    >>> Mdl.Method, round(Mdl.resubLoss(), 4)
    ('AdaBoostM2', 0.0333)
    """
    return fit_model(ClassificationEnsembleTemplate, X, Y, options)


@fit_function("NumBins")
def fitrensemble(X: Data, Y: Data, *pairs: object, **options: Unpack[FitRegressionOptions]) -> Any:
    """Fit an ensemble of regression trees; by default 100 boosted ones of up to 10 splits.

    Parameters
    ----------
    X : matrix or DataFrame
    Y : vector or str
        The responses; for a table also their column's name, or a formula.

    Returns
    -------
    RegressionEnsemble, RegressionBaggedEnsemble or RegressionPartitionedEnsemble
        The second comes with resampling, and the third with a cross-validation option.

    Examples
    --------
    >>> x = np.linspace(0, 6, 200)
    >>> ml.fitrensemble(x, np.sin(x), LearnRate=0.1).predict([1.5, 4.7]).round(1)
    array([ 1., -1.])
    """
    return fit_model(RegressionEnsembleTemplate, X, Y, options)


@fit_function(*_REFUSED)
def fitensemble(
    X: Data,
    Y: Data,
    Method: str,
    NLearn: int | str,
    Learners: Learner,
    *pairs: object,
    **options: Unpack[FitOptions],
) -> Any:
    """Do as `fitcensemble` or `fitrensemble`, except that boosted trees default to one split.

    Parameters
    ----------
    X : matrix or DataFrame
    Y : vector or str
    Method : str
        As in those functions. "Bag" also needs the option Type.
    NLearn : int or "AllPredictorCombinations"
        The number of learners.
    Learners : "tree", "knn", "discriminant" or a template

    Returns
    -------
    ensemble

    Examples
    --------
    >>> iris = ml.prData("iris")
    >>> Mdl = ml.fitensemble(iris.input.T, iris.output, "AdaBoostM2", 100, "Tree")
    >>> round(Mdl.resubEdge(), 4)
    3.2486
    """
    kind, own = _in_older_form(Method, NLearn, Learners, options)
    return fit_model(kind, X, Y, own)


@matlab_call(_REFUSED, fill_defaults=False)
def templateEnsemble(
    Method: str,
    NLearn: int | str,
    Learners: Learner,
    *pairs: object,
    **options: Unpack[TemplateOptions],
) -> EnsembleTemplate:
    """Keep the arguments of `fitensemble`, for a function that fits many ensembles.

    Parameters
    ----------
    Method : str
        Without the option Type, "Bag" is taken for classification.
    NLearn : int or "AllPredictorCombinations"
    Learners : "tree", "knn", "discriminant" or a template

    Returns
    -------
    template

    Examples
    --------
    >>> iris = ml.prData("iris")
    >>> t = ml.templateEnsemble("GentleBoost", 20, "tree")
    >>> ml.fitcecoc(iris.input.T, iris.output, Learners=t).BinaryLearners[0].NumTrained
    20
    """
    kind, own = _in_older_form(Method, NLearn, Learners, options, "classification")
    return kind.of(own)


def _in_older_form(
    method: str,
    count: int | str,
    learner: Learner,
    options: Mapping[str, Any],
    task_of_bag: str | None = None,
) -> tuple[type[EnsembleTemplate], dict[str, Any]]:
    """Translate the arguments of `fitensemble` into a task and the options of its own function."""
    method, learner = METHOD.check("Method", method), LEARNER.check("Learners", learner)
    given = {name: value for name, value in options.items() if value is not None}
    tasks = METHODS[method].tasks
    task = given.pop("Type", tasks[0] if len(tasks) == 1 else task_of_bag)
    if task is None:
        raise OptionError("Method='Bag' needs Type='classification' or Type='regression'.")
    is_regression = task == "regression"
    allowed = declared(FitRegressionOptions if is_regression else FitClassificationOptions)
    if foreign := [name for name in given if name not in allowed]:
        raise OptionError(f"{foreign[0]} does not apply to {task}.")
    learner = TreeTemplate.of({}) if learner == "tree" else learner
    if METHODS[method].boosts and isinstance(learner, TreeTemplate):
        learner = learner.of({"MaxNumSplits": 1} | learner.given)
    own = {
        "Method": method,
        "NumLearningCycles": CYCLES.check("NLearn", count),
        "Learners": learner,
    }
    kind = RegressionEnsembleTemplate if is_regression else ClassificationEnsembleTemplate
    return kind, given | own
