"""MATLAB's machine-learning functions in Python: the same calls, the same digits."""

from mlcompat.core.errors import (
    DataError,
    FileError,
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
from mlcompat.porting.reading import load
from mlcompat.porting.report import Report
from mlcompat.porting.sidebyside import sidebyside
from mlcompat.porting.values import Undecoded
from mlcompat.porting.writing import save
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
from mlcompat.stats.extremes import maxk, mink
from mlcompat.stats.grouping import confusionmat, grp2idx
from mlcompat.stats.quantiles import prctile, quantile
from mlcompat.stats.random import rand, randi, randn, randperm, randsample, rng
from mlcompat.stats.scaling import zscore
from mlcompat.validation.partition import cvpartition
from mlcompat.validation.statset import statset

__all__ = [
    "CompactRegressionNeuralNetwork",
    "CompactRegressionQuantileLinear",
    "CompactRegressionQuantileNeuralNetwork",
    "DataError",
    "FeatureSelectionNCAClassification",
    "FeatureSelectionNCARegression",
    "FileError",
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
    "Report",
    "SequentialSelection",
    "SizeError",
    "Struct",
    "Undecoded",
    "classifierEval",
    "classifierTrain",
    "compact",
    "confusionmat",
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
    "grp2idx",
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
    "load",
    "loss",
    "lsecEval",
    "lsecTrain",
    "maxk",
    "mink",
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
    "save",
    "selectFeatures",
    "sequentialfs",
    "sidebyside",
    "statset",
    "svmcEval",
    "svmcTrain",
    "test",
    "training",
    "zscore",
]
