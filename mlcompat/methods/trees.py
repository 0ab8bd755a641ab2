"""Methods of decision trees, and of ensembles of them."""

from typing import TYPE_CHECKING, Any

import numpy as np

from mlcompat.core.objects import MatlabObject
from mlcompat.core.structs import Struct
from mlcompat.methods.lookup import method_of

if TYPE_CHECKING:
    from matplotlib.axes import Axes


def prune(model: MatlabObject, /, *pairs: object, **options: object) -> Any:
    """Give a tree that is cut back to a Level, at an Alpha, or at some Nodes.

    Examples
    --------
    >>> iris = ml.prData("iris")
    >>> ml.prune(ml.fitctree(iris.input.T, iris.output), "Level", 2).NodeSize
    array([150,  50, 100,  54,  46])
    """
    return method_of(model, "prune")(*pairs, **options)


def cvloss(model: MatlabObject, /, *pairs: object, nargout: int = 1, **options: object) -> Any:
    """Cross-validate a tree's loss at some levels of pruning, to find the best.

    Examples
    --------
    >>> iris = ml.prData("iris")
    >>> round(ml.cvloss(ml.fitctree(iris.input.T, iris.output), "Subtrees", 4), 4)
    0.6667
    """
    return method_of(model, "cvloss", nargout)(*pairs, **options)


def predictorImportance(model: MatlabObject, /, *, nargout: int = 1) -> Any:
    """Measure how much risk the splits on each predictor remove.

    Examples
    --------
    >>> iris = ml.prData("iris")
    >>> ml.predictorImportance(ml.fitctree(iris.input.T, iris.output)).round(4)
    array([0.    , 0.    , 0.0907, 0.0682])
    """
    return method_of(model, "predictorImportance", nargout)()


def surrogateAssociation(model: MatlabObject, /, *arguments: object) -> np.ndarray:
    """Measure how well each predictor can stand in for each other, at all nodes or at some.

    Examples
    --------
    >>> iris = ml.prData("iris")
    >>> Mdl = ml.fitctree(iris.input.T, iris.output, "Surrogate", "on")
    >>> ml.surrogateAssociation(Mdl, 1)[2].round(2)
    array([0.76, 0.5 , 1.  , 1.  ])
    """
    return method_of(model, "surrogateAssociation")(*arguments)


def nodeVariableRange(model: MatlabObject, /, *arguments: object, **options: object) -> Struct:
    """Give the values of each predictor that lead to a node.

    Examples
    --------
    >>> iris = ml.prData("iris")
    >>> ml.nodeVariableRange(ml.fitctree(iris.input.T, iris.output), 2).x3
    array([-inf, 24.5])
    """
    return method_of(model, "nodeVariableRange")(*arguments, **options)


def view(model: MatlabObject, /, *pairs: object, **options: object) -> "Axes | None":
    """Print a tree's rules, or draw it with ``Mode="graph"``.

    Examples
    --------
    >>> ml.view(ml.fitrtree([1, 2, 4, 5], [0, 2, 10, 12], MinParentSize=4))
    Decision tree for regression
    1  if x1<3 then node 2 elseif x1>=3 then node 3 else 6
    2  fit = 1
    3  fit = 11
    """
    return method_of(model, "view")(*pairs, **options)
