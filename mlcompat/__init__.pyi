# The public names. Python imports each on first use; type checkers read them here.

from .core.errors import (
    DataError,
    FileError,
    FitError,
    FoldError,
    NotSupportedError,
    OptionError,
    SizeError,
)
from .core.objects import Struct
from .core.repairs import repairs
from .methods import (
    compact,
    crossval,
    kfoldfun,
    kfoldLoss,
    kfoldPredict,
    loss,
    predict,
    refit,
    repartition,
    resubLoss,
    resubPredict,
    selectFeatures,
    summary,
    test,
    training,
)
from .nca.classification import FeatureSelectionNCAClassification, fscnca
from .nca.regression import FeatureSelectionNCARegression, fsrnca
from .nca.search import NCALambdaSearch, ncaLambdaSearch
from .porting.reading import load
from .porting.report import Report
from .porting.sidebyside import sidebyside
from .porting.values import Undecoded
from .porting.writing import save
from .regression.linear import (
    CompactRegressionQuantileLinear,
    RegressionQuantileLinear,
    fitrqlinear,
)
from .regression.neural import (
    CompactRegressionNeuralNetwork,
    CompactRegressionQuantileNeuralNetwork,
    RegressionNeuralNetwork,
    RegressionQuantileNeuralNetwork,
    fitrnet,
    fitrqnet,
)
from .regression.partitioned import (
    RegressionPartitionedModel,
    RegressionPartitionedQuantileModel,
)
from .selection.classify import (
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
from .selection.datasets import prData
from .selection.design import designSet, dsClassSize, inputNormalize
from .selection.performance import knncLoo, knncLooWrtK, perfCv, perfLoo
from .selection.result import InputSelection, inputSelectPlot
from .selection.search import inputSelectExhaustive, inputSelectSequential
from .selection.sequentialfs import SequentialSelection, sequentialfs
from .stats.extremes import maxk, mink
from .stats.grouping import confusionmat, grp2idx
from .stats.quantiles import prctile, quantile
from .stats.random import rand, randi, randn, randperm, randsample, rng
from .stats.scaling import zscore
from .tasks.executors import parpool
from .validation.partition import cvpartition
from .validation.statset import statset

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
    "repairs",
    "repartition",
    "resubLoss",
    "resubPredict",
    "rng",
    "save",
    "selectFeatures",
    "sequentialfs",
    "sidebyside",
    "statset",
    "summary",
    "svmcEval",
    "svmcTrain",
    "test",
    "training",
    "zscore",
]
