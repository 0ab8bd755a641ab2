"""Methods as functions: ``loss(mdl, X, y)`` is ``mdl.loss(X, y)``, as in MATLAB."""

from collections.abc import Callable
from typing import Any

from mlcompat.core.errors import OptionError
from mlcompat.core.objects import MatlabObject
from mlcompat.core.wording import describe
from mlcompat.partitions.crossval import crossval_function


def _as_function(method: str, example: str) -> Callable[..., Any]:
    def call(model: Any, /, *arguments: Any, **options: Any) -> Any:
        if not (isinstance(model, MatlabObject) and callable(getattr(model, method, None))):
            got = type(model).__name__ if isinstance(model, MatlabObject) else describe(model)
            raise OptionError(
                f"The first argument of {method} must be a model or cvpartition that has the "
                f"method {method}; got {got}."
            )
        return getattr(model, method)(*arguments, **options)

    call.__name__ = call.__qualname__ = method
    call.__doc__ = f"""Call ``model.{method}(...)``; see ``help(model.{method})`` for the options.

    Parameters
    ----------
    model : model or cvpartition
    *arguments, **options
        Passed on to the method.

    Examples
    --------
    >>> x = np.linspace(0, 1, 20)
    >>> {example}
    True
    """
    vars(call)["__test__"] = False  # Or pytest would collect ``test`` from a user's star import.
    return call


predict = _as_function("predict", "len(ml.predict(ml.fsrnca(x, x), x)) == 20")
loss = _as_function("loss", "ml.loss(ml.fsrnca(x, x), x, x) < 0.1")
resubPredict = _as_function("resubPredict", "len(ml.resubPredict(ml.fitrnet(x, x))) == 20")
resubLoss = _as_function("resubLoss", "ml.resubLoss(ml.fitrnet(x, x)) < 0.01")
refit = _as_function("refit", "ml.refit(ml.fsrnca(x, x), Lambda=0.5).Lambda == 0.5")
selectFeatures = _as_function("selectFeatures", "len(ml.selectFeatures(ml.fsrnca(x, x))) == 1")
compact = _as_function("compact", "not hasattr(ml.compact(ml.fitrqnet(x, x)), 'X')")
kfoldLoss = _as_function("kfoldLoss", "ml.kfoldLoss(ml.fitrqlinear(x, x, KFold=2)) < 0.2")
kfoldPredict = _as_function("kfoldPredict", "len(ml.kfoldPredict(ml.fitrnet(x, x, KFold=2))) == 20")
kfoldfun = _as_function(
    "kfoldfun", "len(ml.kfoldfun(ml.fitrnet(x, x, KFold=2), lambda *fold: 0)) == 2"
)
training = _as_function("training", "len(x[ml.training(ml.cvpartition(20, Holdout=5))]) == 15")
test = _as_function("test", "len(x[ml.test(ml.cvpartition(20, KFold=4), 1)]) == 5")
repartition = _as_function(
    "repartition", "ml.repartition(ml.cvpartition(len(x))).NumTestSets == 10"
)
summary = _as_function("summary", "len(ml.summary(ml.cvpartition(x > 0.5, KFold=2))) == 10")
_crossval_model = _as_function("crossval", "")


def crossval(model_or_function: Any, /, *arguments: Any, **options: Any) -> Any:
    if isinstance(model_or_function, MatlabObject):
        return _crossval_model(model_or_function, *arguments, **options)
    return crossval_function(model_or_function, *arguments, **options)


crossval.__doc__ = crossval_function.__doc__
vars(crossval).update(vars(crossval_function))
