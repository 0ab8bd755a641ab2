"""MATLAB's machine-learning functions in Python: the same calls, the same digits."""

from mlcompat.core.errors import (
    DataError,
    FitError,
    FoldError,
    NotSupportedError,
    OptionError,
    SizeError,
)
from mlcompat.core.objects import Struct
from mlcompat.core.pool import parpool
from mlcompat.methods import (
    compact,
    crossval,
    kfoldfun,
    kfoldLoss,
    kfoldPredict,
    loss,
    predict,
    refit,
    repartition,
    selectFeatures,
    test,
    training,
)
from mlcompat.nca.classification import FeatureSelectionNCAClassification, fscnca
from mlcompat.nca.regression import FeatureSelectionNCARegression, fsrnca
from mlcompat.nca.search import NCALambdaSearch, ncaLambdaSearch
from mlcompat.regression.linear import (
    CompactRegressionQuantileLinear,
    RegressionQuantileLinear,
    fitrqlinear,
)
from mlcompat.regression.neural import (
    CompactRegressionNeuralNetwork,
    CompactRegressionQuantileNeuralNetwork,
    RegressionNeuralNetwork,
    RegressionQuantileNeuralNetwork,
    fitrnet,
    fitrqnet,
)
from mlcompat.regression.partitioned import (
    RegressionPartitionedModel,
    RegressionPartitionedQuantileModel,
)
from mlcompat.selection.classify import (
    classifierEval,
    classifierTrain,
    gmmcEval,
    gmmcTrain,
    knncEval,
    knncTrain,
    lsecEval,
    lsecTrain,
    nbcEval,
    nbcTrain,
    qcEval,
    qcTrain,
    svmcEval,
    svmcTrain,
)
from mlcompat.selection.datasets import prData
from mlcompat.selection.design import designSet, dsClassSize, inputNormalize
from mlcompat.selection.performance import knncLoo, knncLooWrtK, perfCv, perfLoo
from mlcompat.selection.result import InputSelection, inputSelectPlot
from mlcompat.selection.search import inputSelectExhaustive, inputSelectSequential
from mlcompat.selection.sequentialfs import SequentialSelection, sequentialfs
from mlcompat.stats.quantiles import prctile, quantile
from mlcompat.stats.random import rand, randi, randn, randperm, randsample, rng
from mlcompat.validation.partition import cvpartition
from mlcompat.validation.statset import statset

__all__ = [
    "CompactRegressionNeuralNetwork",
    "CompactRegressionQuantileLinear",
    "CompactRegressionQuantileNeuralNetwork",
    "DataError",
    "FeatureSelectionNCAClassification",
    "FeatureSelectionNCARegression",
    "FitError",
    "FoldError",
    "InputSelection",
    "NCALambdaSearch",
    "NotSupportedError",
    "OptionError",
    "RegressionNeuralNetwork",
    "RegressionPartitionedModel",
    "RegressionPartitionedQuantileModel",
    "RegressionQuantileLinear",
    "RegressionQuantileNeuralNetwork",
    "SequentialSelection",
    "SizeError",
    "Struct",
    "classifierEval",
    "classifierTrain",
    "compact",
    "crossval",
    "cvpartition",
    "designSet",
    "dsClassSize",
    "fitrnet",
    "fitrqlinear",
    "fitrqnet",
    "fscnca",
    "fsrnca",
    "gmmcEval",
    "gmmcTrain",
    "inputNormalize",
    "inputSelectExhaustive",
    "inputSelectPlot",
    "inputSelectSequential",
    "kfoldLoss",
    "kfoldPredict",
    "kfoldfun",
    "knncEval",
    "knncLoo",
    "knncLooWrtK",
    "knncTrain",
    "loss",
    "lsecEval",
    "lsecTrain",
    "nbcEval",
    "nbcTrain",
    "ncaLambdaSearch",
    "parpool",
    "perfCv",
    "perfLoo",
    "prData",
    "prctile",
    "predict",
    "qcEval",
    "qcTrain",
    "quantile",
    "rand",
    "randi",
    "randn",
    "randperm",
    "randsample",
    "refit",
    "repartition",
    "rng",
    "selectFeatures",
    "sequentialfs",
    "statset",
    "svmcEval",
    "svmcTrain",
    "test",
    "training",
]
