"""A valid call of every public function and method, built from any X and y."""

import functools
import inspect
from collections.abc import Mapping

import numpy as np

import mlcompat as ml
from mlcompat.core.objects import MatlabObject

CLEAR_ERRORS = (
    *(ml.DataError, ml.FileError, ml.FitError, ml.FoldError, ml.OptionError, ml.SizeError),
    FileNotFoundError,
)
CLASSIFIERS = ("knnc", "svmc", "qc", "nbc", "gmmc", "lsec")
X = np.random.default_rng(0).normal(size=(24, 3))
Y = np.tile([1.0, 2.0], 12)


def design(X, y):
    return {"input": getattr(X, "T", X), "output": y}


def nearest_response(Xtrain, ytrain, Xtest):
    return ytrain[np.square(Xtest[:, None] - Xtrain).sum(axis=2).argmin(axis=1)]


def squared_error(Xtrain, ytrain, Xtest, ytest):
    return np.square(nearest_response(Xtrain, ytrain, Xtest) - ytest).sum()


def bagger(X, y, method="classification"):
    return ml.TreeBagger(3, X, y, Method=method, OOBPrediction=True)


@functools.cache
def fitted(name, **options):
    ml.rng(0)
    return getattr(ml, name)(*CALLS[name](X, Y), **options)


# For each public function, its positional arguments.
CALLS = {
    **dict.fromkeys(
        ("fsrnca", "fscnca", "fitrqnet", "fitrqlinear", "fitrnet", "designSet"), lambda X, y: (X, y)
    ),
    "fitcnet": lambda X, y: (X, y),
    "fitcnb": lambda X, y: (X, y),
    "templateNaiveBayes": lambda X, y: ("DistributionNames", "kernel"),
    "fitcdiscr": lambda X, y: (X, y),
    "templateDiscriminant": lambda X, y: (),
    "classify": lambda X, y: (X, X, y, "linear", "empirical"),
    "ncaLambdaSearch": lambda X, y: (X, y, "Lambda", 0.1, "KFold", 2),
    "predict": lambda X, y: (fitted("fsrnca"), X),
    "loss": lambda X, y: (fitted("fsrnca"), X, y),
    "refit": lambda X, y: (fitted("fsrnca"),),
    "selectFeatures": lambda X, y: (fitted("fsrnca"),),
    "compact": lambda X, y: (fitted("fitrqnet"),),
    "resubLoss": lambda X, y: (ml.fitrnet(X, y),),
    "resubPredict": lambda X, y: (ml.fitrnet(X, y),),
    **dict.fromkeys(("margin", "edge"), lambda X, y: (fitted("fitcdiscr"), X, y)),
    **dict.fromkeys(("mahal", "logp"), lambda X, y: (fitted("fitcdiscr"), X)),
    **dict.fromkeys(("resubMargin", "resubEdge"), lambda X, y: (ml.fitcknn(X, y),)),
    **dict.fromkeys(("kfoldMargin", "kfoldEdge"), lambda X, y: (ml.fitcknn(X, y, KFold=2),)),
    **dict.fromkeys(("auc", "modelOperatingPoint", "plot"), lambda X, y: (ml.rocmetrics(y, Y, 2),)),
    "addMetrics": lambda X, y: (ml.rocmetrics(Y, Y, 2), "Accuracy"),
    "average": lambda X, y: (ml.rocmetrics(y, np.c_[-Y, Y], [1, 2]), "macro"),
    "sortClasses": lambda X, y: (ml.confusionchart(Y, Y), "auto"),
    "kfoldLoss": lambda X, y: (ml.fitrqnet(X, y, KFold=2),),
    "kfoldPredict": lambda X, y: (ml.fitrnet(X, y, KFold=2),),
    "kfoldfun": lambda X, y: (ml.fitrqnet(X, y, KFold=2), lambda *fold: len(fold)),
    "crossval": lambda X, y: (squared_error, X, y),
    "sequentialfs": lambda X, y: (squared_error, X, y),
    "statset": lambda X, y: ("sequentialfs",),
    "cvpartition": lambda X, y: (y,),
    "fitcecoc": lambda X, y: (X, y),
    "templateECOC": lambda X, y: (),
    "designecoc": lambda X, y: (3, "onevsall"),
    **dict.fromkeys(("fitcensemble", "fitrensemble"), lambda X, y: (X, y, "NumLearningCycles", 3)),
    "fitensemble": lambda X, y: (X, y, "LSBoost", 3, "tree"),
    "templateEnsemble": lambda X, y: ("GentleBoost", 3, "tree"),
    "removeLearners": lambda X, y: (fitted("fitrensemble").compact(), 1),
    **dict.fromkeys(
        ("oobPredict", "oobLoss", "oobMargin", "oobEdge", "oobPermutedPredictorImportance"),
        lambda X, y: (ml.fitcensemble(X, y, Method="Bag", NumLearningCycles=25),),
    ),
    "fitcknn": lambda X, y: (X, y),
    "TreeBagger": lambda X, y: (3, X, y, "OOBPredictorImportance", "on"),
    **dict.fromkeys(("error", "meanMargin"), lambda X, y: (fitted("TreeBagger"), X, y)),
    **dict.fromkeys(("oobError", "oobMeanMargin", "fillprox"), lambda X, y: (bagger(X, y),)),
    "quantilePredict": lambda X, y: (fitted("TreeBagger", Method="regression"), X),
    "quantileError": lambda X, y: (fitted("TreeBagger", Method="regression"), X, y),
    **dict.fromkeys(
        ("oobQuantilePredict", "oobQuantileError"), lambda X, y: (bagger(X, y, "regression"),)
    ),
    "growTrees": lambda X, y: (fitted("TreeBagger"), 2),
    "append": lambda X, y: (fitted("TreeBagger"),) * 2,
    "templateKNN": lambda X, y: (),
    **dict.fromkeys(("fitctree", "fitrtree"), lambda X, y: (X, y)),
    "templateTree": lambda X, y: (),
    **dict.fromkeys(("prune", "cvloss", "view"), lambda X, y: (fitted("fitctree"),)),
    "predictorImportance": lambda X, y: (fitted("fitrtree"),),
    **dict.fromkeys(
        ("surrogateAssociation", "nodeVariableRange"), lambda X, y: (fitted("fitctree"), 1)
    ),
    **dict.fromkeys(("fitcsvm", "fitrsvm"), lambda X, y: (X, y)),
    **dict.fromkeys(("fitPosterior", "fitSVMPosterior"), lambda X, y: (fitted("fitcsvm"), X, y)),
    "templateSVM": lambda X, y: (),
    "resume": lambda X, y: (fitted("fitcsvm"), 10),
    "discardSupportVectors": lambda X, y: (fitted("fitcsvm"),),
    **dict.fromkeys(("knnsearch", "pdist2"), lambda X, y: (X, X)),
    "training": lambda X, y: (ml.cvpartition(y), 1),
    "test": lambda X, y: (ml.cvpartition(y), 1),
    **dict.fromkeys(("repartition", "summary"), lambda X, y: (ml.cvpartition(y),)),
    **dict.fromkeys(
        ("inputSelectSequential", "inputSelectExhaustive"),
        lambda X, y: (design(X, y), 2, "knnc", {"k": 1}, 0),
    ),
    "inputSelectPlot": lambda X, y: (y, [[1]] * len(Y), ["a"], "title"),
    "perfLoo": lambda X, y: (design(X, y), "qc", None, 0),
    "perfCv": lambda X, y: (design(X, y), "qc", None, 3, 0),
    "knncLoo": lambda X, y: (design(X, y), {"k": 1}, 0),
    "knncLooWrtK": lambda X, y: (design(X, y), 3, 0),
    "dsClassSize": lambda X, y: (design(X, y),),
    "inputNormalize": lambda X, y: (design(X, y)["input"], None, None),
    "prData": lambda X, y: ("iris", 0),
    "classifierTrain": lambda X, y: ("qc", design(X, y), None, 0),
    "classifierEval": lambda X, y: ("qc", design(X, y), fitted("qcTrain"), 0),
    **{f"{name}Train": lambda X, y: (design(X, y), None, 0) for name in CLASSIFIERS},
    **{
        f"{name}Eval": lambda X, y, name=name: (design(X, y), fitted(f"{name}Train"), 0)
        for name in CLASSIFIERS
    },
    "quantile": lambda X, y: (X, 0.3, 1),
    "prctile": lambda X, y: (X, 30, 1),
    "zscore": lambda X, y: (X, 0, 1),
    **dict.fromkeys(("maxk", "mink"), lambda X, y: (X, 2, 1)),
    "grp2idx": lambda X, y: (y,),
    "confusionmat": lambda X, y: (y, y),
    "confusionchart": lambda X, y: (y, y),
    "perfcurve": lambda X, y: (y, Y, 2),
    "rocmetrics": lambda X, y: (y, np.c_[-Y, Y], [1, 2]),
    "rng": lambda X, y: (1, "twister"),
    "repairs": lambda X, y: ("on",),
    **dict.fromkeys(("rand", "randn"), lambda X, y: (2, 3)),
    "randi": lambda X, y: (5, 2, 3),
    "randperm": lambda X, y: (5, 2),
    "randsample": lambda X, y: (Y, 2, True, y),
    "save": lambda X, y: ("saved.mat", {"X": X}),
    "load": lambda X, y: (ml.save("saved.mat", y=Y) or "saved.mat", "y"),
    "sidebyside": lambda X, y: ({"X": X, "y": y}, {"X": X, "y": Y}),
}
_MODELS = {
    "fsrnca": ml.FeatureSelectionNCARegression,
    "fscnca": ml.FeatureSelectionNCAClassification,
    "fitrqnet": ml.RegressionQuantileNeuralNetwork,
    "fitrqlinear": ml.RegressionQuantileLinear,
    "fitrnet": ml.RegressionNeuralNetwork,
}
_PARTITIONED = {
    "fitrqnet": ml.RegressionPartitionedQuantileModel,
    "fitrnet": ml.RegressionPartitionedModel,
}
# Other words for an argument, or for the one that it must agree with.
_SYNONYMS = {
    "X": ["Data argument 1", "the first"],
    "allRecogRate": ["rate"],
    "classifier": ["param", "opt"],
    "data": ["DS.input"],
    "fun": ["function"],
    "metrics": ["AdditionalMetrics"],
    "n": ["k"],
    "names": ["name"],
    "obj": ["object"],
    "old": ["statset"],
    "predictedLabels": ["m"],
    "seed": ["Type"],
    "trueLabels": ["m"],
    "variables": ["name"],
}


def every_call(X, y):
    """Yield a name, and a function that gives the callable and its arguments."""
    for name, arguments in CALLS.items():
        yield name, lambda name=name, arguments=arguments: (getattr(ml, name), arguments(X, y))
    for name in CLASSIFIERS:
        yield f"perfLoo {name}", lambda name=name: (ml.perfLoo, (design(X, y), name))
    for name in _MODELS:
        yield f"{name}.predict", lambda name=name: (fitted(name).predict, (X,))
        yield f"{name}.loss", lambda name=name: (fitted(name).loss, (X, y))
    for name in ("fitrqnet", "fitrnet"):
        yield f"{name}.crossval", lambda name=name: (fitted(name).crossval, ())
        for method in ("kfoldLoss", "kfoldPredict"):
            yield (
                f"{name}.{method}",
                lambda name=name, method=method: (getattr(fitted(name, KFold=2), method), ()),
            )
    for method in ("refit", "selectFeatures"):
        yield f"fsrnca.{method}", lambda method=method: (getattr(fitted("fsrnca"), method), ())
    for solver in ("sgd", "minibatch-lbfgs"):
        yield f"fsrnca {solver}", lambda solver=solver: (ml.fsrnca, (X, y, "Solver", solver))


def called(name):
    """Find the function behind a call without fitting a model, so that tests can be listed."""
    owner, _, method = name.partition(".")
    if not method:
        return getattr(ml, name.split()[0])
    kinds = _PARTITIONED if method.startswith("kfold") else _MODELS
    return getattr(kinds[owner], method)


def argument_names(name):
    """List, for each argument of a call, the words by which an error may point to it."""
    function, arguments = dict(every_call(X, Y))[name]()
    parameters = inspect.signature(function).parameters.values()
    names = [each.name for each in parameters if each.kind < each.KEYWORD_ONLY]
    if (
        function.__module__.startswith("mlcompat.methods") and names[-1] == "arguments"
    ):  # It passes them on to a method.
        names[1:] = inspect.signature(getattr(arguments[0], name)).parameters
    words = []
    for position in range(len(arguments)):
        own = names[min(position, len(names) - 1)]
        if own == "pairs":
            is_name = (position - len(names)) % 2
            own = "option" if is_name else arguments[position - 1]
        words.append([own, *_SYNONYMS.get(own, ())])
    return words


def declared_options(function):
    parser = getattr(function.__init__ if inspect.isclass(function) else function, "parser", None)
    return parser.options if parser else {}


def has_nan(result):
    """Look through a result, but not at the data and the settings that it only keeps."""
    if isinstance(result, MatlabObject):
        kept = ("_data", "_template", "given", "_convergence", "Labels")
        fields = result.__getstate__()
        return any(has_nan(fields[name]) for name in fields if name not in kept)
    if isinstance(result, Mapping | list | tuple):
        return any(map(has_nan, dict(result).values() if isinstance(result, Mapping) else result))
    return np.asarray(result).dtype.kind == "f" and bool(np.isnan(np.asarray(result)).any())
