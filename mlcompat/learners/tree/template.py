"""fitctree, fitrtree and templateTree."""

from collections.abc import Mapping
from typing import Any, ClassVar, Unpack

from mlcompat.core.errors import OptionError
from mlcompat.core.options import matlab_call
from mlcompat.core.rules import choice
from mlcompat.core.structs import Struct
from mlcompat.data.arrays import Data
from mlcompat.data.classes import Classes
from mlcompat.data.dataset import Dataset
from mlcompat.engines.trees.growth import grow
from mlcompat.engines.trees.nodes import Trees
from mlcompat.engines.trees.pruning import merged
from mlcompat.engines.trees.settings import Settings
from mlcompat.learners.tree.classification import ClassificationTree, node_errors
from mlcompat.learners.tree.options import (
    CRITERIA,
    FitCTreeOptions,
    FitRTreeOptions,
    TemplateTreeOptions,
    TreeOptions,
)
from mlcompat.learners.tree.regression import RegressionTree
from mlcompat.learners.tree.rows import ClassifierOfTrees, RegressorOfTrees, ranked, split_weights
from mlcompat.learners.tree.storage import stored
from mlcompat.learners.tree.subtrees import FullTree
from mlcompat.models.fitting import fit_function, fit_model
from mlcompat.models.template import Draws, Template

_USUAL_SURROGATES = 10


class TreeTemplate(Template):
    """An unfitted tree, from `templateTree`. It gets its task from the function that fits it."""

    Method, Type, Options = "Tree", "", TreeOptions

    def for_task(self, task: str, **defaults: object) -> "TaskTemplate":
        """Give the template of "classification" or "regression", with other defaults."""
        if self.Type not in ("", task):
            raise OptionError(f"The Learners' template is for {self.Type}, but this is {task}.")
        kind = ClassificationTreeTemplate if task == "classification" else RegressionTreeTemplate
        return kind.of(defaults | self.given)

    def _title(self) -> str:
        return super()._title() if self.Type else "Fit template for Tree.\n"

    def _displayed(self) -> Mapping[str, object]:
        return self.given


class TaskTemplate(TreeTemplate):
    """A tree's options, for one task."""

    _model: ClassVar[type[FullTree]]

    def check(self) -> None:
        for name, allowed in CRITERIA[self.Type].items():
            choice(*allowed).check(f"In {self.Type}, {name}", self._criterion(name))

    def _criterion(self, name: str) -> str:
        return str(self.given.get(name, CRITERIA[self.Type][name][0]))

    @property
    def prune_criterion(self) -> str | None:
        """None if the tree is to have no PruneList."""
        is_wanted = self.options.Prune or self.options.MergeLeaves
        return self._criterion("PruneCriterion") if is_wanted else None

    @property
    def draws(self) -> Draws:
        return "nothing" if self.options.NumVariablesToSample == "all" else "unknown"

    def settings(self, data: Dataset) -> Settings:
        """Turn the options into what the engine needs to grow a tree on these rows."""
        options, predictors = self.options, len(data.encoding.names)
        sampled, splits = options.NumVariablesToSample, options.MaxNumSplits
        return Settings(
            classes=0 if data.classes is None else len(data.classes),
            criterion=self._criterion("SplitCriterion"),
            max_splits=len(data) - 1 if splits is None else splits,
            min_leaf=options.MinLeafSize,
            min_parent=max(options.MinParentSize, 2 * options.MinLeafSize),
            tolerance=options.QuadraticErrorTolerance,
            sampled=0 if sampled == "all" else sampled,
            surrogates=min(self._surrogate_count(predictors), predictors - 1),
            max_categories=options.MaxNumCategories,
            category_search=options.AlgorithmForCategorical.lower(),
        )

    def _surrogate_count(self, predictors: int) -> int:
        if (asked := self.options.Surrogate) is True:
            return _USUAL_SURROGATES
        return predictors - 1 if asked == "all" else int(asked)

    def parameters(self, data: Dataset) -> Struct:
        """Give the options as MATLAB's ModelParameters has them."""
        options, settings = self.options, self.settings(data)
        return Struct(
            SplitCriterion=settings.criterion,
            MinParent=settings.min_parent,
            MinLeaf=settings.min_leaf,
            MaxSplits=settings.max_splits,
            NVarToSample=options.NumVariablesToSample,
            MergeLeaves="on" if options.MergeLeaves else "off",
            Prune="on" if options.Prune else "off",
            PruneCriterion=self._criterion("PruneCriterion"),
            QEToler=None if settings.classes else settings.tolerance,
            NSurrogate=self._surrogate_count(len(data.encoding.names)),
            MaxCat=settings.max_categories,
            AlgCat=options.AlgorithmForCategorical,
            PredictorSelection=options.PredictorSelection,
            Method=self.Method,
            Type=self.Type,
        )

    def fit(self, data: Dataset) -> FullTree:
        settings = self.settings(data)
        grown = grow(ranked(data), data.rows, data.y, data.weights, settings, split_weights(data))
        nodes = stored(self.finished(grown.tree, data.classes))
        model = self._model._fitted(self, data, _nodes=nodes, _prune_criterion=self.prune_criterion)
        return model._as_sound()

    def finished(self, tree: Trees, classes: Classes | None) -> Trees:
        """Merge leaves if asked. Twoing has no impurity, so its nodes' risk is their error."""
        merges, is_twoing = self.options.MergeLeaves, self.options.SplitCriterion == "twoing"
        if not (merges or is_twoing):
            return tree
        risks = tree.risk if classes is None else tree.probability * node_errors(tree, classes)
        tree = tree._replace(risk=risks) if is_twoing else tree
        return merged(tree, risks) if merges else tree


class ClassificationTreeTemplate(ClassifierOfTrees, TaskTemplate):
    _model = ClassificationTree
    _fewest_classes = 1


class RegressionTreeTemplate(RegressorOfTrees, TaskTemplate):
    _model = RegressionTree


ClassificationTree._template_kind = ClassificationTreeTemplate
RegressionTree._template_kind = RegressionTreeTemplate


@fit_function()
def fitctree(X: Data, Y: Data, *pairs: object, **options: Unpack[FitCTreeOptions]) -> Any:
    """Grow a classification tree (Breiman et al., 1984).

    Categorical predictors and missing values need no preparation. Only a row that lacks its label
    or all its predictors is left out.

    Parameters
    ----------
    X : matrix or DataFrame
    Y : vector or str
        The labels, or the name of their column, or a formula.

    Returns
    -------
    ClassificationTree or ClassificationPartitionedModel
        The latter comes with a cross-validation option.

    Examples
    --------
    >>> iris = ml.prData("iris")
    >>> Mdl = ml.fitctree(iris.input.T, iris.output)
    >>> Mdl.NodeSize
    array([150,  50, 100,  54,  46,  48,   6,  47,   1])
    """
    return fit_model(ClassificationTreeTemplate, X, Y, options)


@fit_function()
def fitrtree(X: Data, Y: Data, *pairs: object, **options: Unpack[FitRTreeOptions]) -> Any:
    """Grow a regression tree (Breiman et al., 1984).

    Categorical predictors and missing values need no preparation. Only a row that lacks its
    response or all its predictors is left out.

    Parameters
    ----------
    X : matrix or DataFrame
    Y : vector or str
        The responses, or the name of their column, or a formula.

    Returns
    -------
    RegressionTree or RegressionPartitionedModel
        The latter comes with a cross-validation option.

    Examples
    --------
    >>> x = np.arange(20)
    >>> ml.fitrtree(x, x // 10).CutPoint
    array([9.5, nan, nan])
    """
    return fit_model(RegressionTreeTemplate, X, Y, options)


@matlab_call(fill_defaults=False, has_defaults=False)
def templateTree(*pairs: object, **options: Unpack[TemplateTreeOptions]) -> TreeTemplate:
    """Keep the options of a tree, for a function that fits many.

    An option that is not given takes the ensemble's default; in `fitcecoc`, that of `fitctree`.

    Returns
    -------
    template

    Examples
    --------
    >>> ml.templateTree("MaxNumSplits", 1)
    Fit template for Tree.
    <BLANKLINE>
        MaxNumSplits: 1
    """
    template, task = TreeTemplate.of(options), options.get("Type")
    return template.for_task(task) if task else template
