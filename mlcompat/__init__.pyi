# The public names. Python imports each on first use; type checkers read them here.

from .compare.report import Report
from .compare.sidebyside import sidebyside
from .core.errors import (
    DataError,
    FileError,
    FitError,
    FoldError,
    NotSupportedError,
    OptionError,
    SizeError,
)
from .core.repairs import repairs
from .core.structs import Struct
from .distances.search import knnsearch, pdist2
from .evaluation.confusionchart import ConfusionMatrixChart, confusionchart
from .evaluation.perfcurve import perfcurve
from .evaluation.rocmetrics import rocmetrics
from .files.load import load
from .files.save import save
from .files.values import Undecoded
from .learners.discriminant.classify import classify
from .learners.discriminant.model import (
    ClassificationDiscriminant,
    CompactClassificationDiscriminant,
)
from .learners.discriminant.training import fitcdiscr, templateDiscriminant
from .learners.ecoc.codings import designecoc
from .learners.ecoc.model import ClassificationECOC, CompactClassificationECOC
from .learners.ecoc.partitioned import ClassificationPartitionedECOC
from .learners.ecoc.template import fitcecoc, templateECOC
from .learners.ensemble.classification import (
    ClassificationBaggedEnsemble,
    ClassificationEnsemble,
    CompactClassificationEnsemble,
)
from .learners.ensemble.functions import fitcensemble, fitensemble, fitrensemble, templateEnsemble
from .learners.ensemble.partitioned import (
    ClassificationPartitionedEnsemble,
    RegressionPartitionedEnsemble,
)
from .learners.ensemble.regression import (
    CompactRegressionEnsemble,
    RegressionBaggedEnsemble,
    RegressionEnsemble,
)
from .learners.knn.model import ClassificationKNN
from .learners.knn.template import fitcknn, templateKNN
from .learners.linear.quantile import (
    CompactRegressionQuantileLinear,
    RegressionQuantileLinear,
    fitrqlinear,
)
from .learners.naive_bayes.model import ClassificationNaiveBayes, CompactClassificationNaiveBayes
from .learners.naive_bayes.template import fitcnb, templateNaiveBayes
from .learners.network.classification import (
    ClassificationNeuralNetwork,
    CompactClassificationNeuralNetwork,
    fitcnet,
)
from .learners.network.regression import (
    CompactRegressionNeuralNetwork,
    CompactRegressionQuantileNeuralNetwork,
    RegressionNeuralNetwork,
    RegressionQuantileNeuralNetwork,
    fitrnet,
    fitrqnet,
)
from .learners.svm.classification import (
    ClassificationSVM,
    CompactClassificationSVM,
    fitcsvm,
    templateSVM,
)
from .learners.svm.posterior import fitSVMPosterior
from .learners.svm.regression import (
    CompactRegressionSVM,
    RegressionPartitionedSVM,
    RegressionSVM,
    fitrsvm,
)
from .learners.tree.classification import ClassificationTree, CompactClassificationTree
from .learners.tree.regression import CompactRegressionTree, RegressionTree
from .learners.tree.template import fitctree, fitrtree, templateTree
from .learners.treebagger.bagger import TreeBagger
from .learners.treebagger.compact import CompactTreeBagger
from .methods.charts import addMetrics, auc, average, modelOperatingPoint, sortClasses
from .methods.ensembles import (
    oobEdge,
    oobLoss,
    oobMargin,
    oobPermutedPredictorImportance,
    oobPredict,
    removeLearners,
)
from .methods.folds import crossval, kfoldEdge, kfoldfun, kfoldLoss, kfoldMargin, kfoldPredict
from .methods.models import compact, plot, refit, selectFeatures
from .methods.partitions import repartition, summary, test, training
from .methods.posterior import fitPosterior
from .methods.prediction import (
    edge,
    logp,
    loss,
    mahal,
    margin,
    predict,
    resubEdge,
    resubLoss,
    resubMargin,
    resubPredict,
)
from .methods.svm import discardSupportVectors, resume
from .methods.treebagger import (
    append,
    error,
    fillprox,
    growTrees,
    meanMargin,
    oobError,
    oobMeanMargin,
    oobQuantileError,
    oobQuantilePredict,
    quantileError,
    quantilePredict,
)
from .methods.trees import (
    cvloss,
    nodeVariableRange,
    predictorImportance,
    prune,
    surrogateAssociation,
    view,
)
from .models.classification.partitioned import ClassificationPartitionedModel
from .models.regression.partitioned import (
    RegressionPartitionedModel,
    RegressionPartitionedQuantileModel,
)
from .partitions.cvpartition import cvpartition
from .partitions.statset import statset
from .selection.nca.classification import FeatureSelectionNCAClassification, fscnca
from .selection.nca.lambda_search import NCALambdaSearch, ncaLambdaSearch
from .selection.nca.regression import FeatureSelectionNCARegression, fsrnca
from .selection.sequentialfs import SequentialSelection, sequentialfs
from .stats.extremes import maxk, mink
from .stats.grouping import confusionmat, grp2idx
from .stats.quantiles import prctile, quantile
from .stats.random import rand, randi, randn, randperm, randsample, rng
from .stats.scaling import zscore
from .tasks.executors import parpool
from .toolbox.datasets import prData
from .toolbox.design_sets import designSet, dsClassSize, inputNormalize
from .toolbox.recognition_rates import knncLoo, knncLooWrtK, perfCv, perfLoo
from .toolbox.search_result import InputSelection, inputSelectPlot
from .toolbox.searches import inputSelectExhaustive, inputSelectSequential
from .toolbox.shorthands import (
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
from .toolbox.train_eval import classifierEval, classifierTrain

__version__: str
__all__ = [
    "ClassificationBaggedEnsemble",
    "ClassificationDiscriminant",
    "ClassificationECOC",
    "ClassificationEnsemble",
    "ClassificationKNN",
    "ClassificationNaiveBayes",
    "ClassificationNeuralNetwork",
    "ClassificationPartitionedECOC",
    "ClassificationPartitionedEnsemble",
    "ClassificationPartitionedModel",
    "ClassificationSVM",
    "ClassificationTree",
    "CompactClassificationDiscriminant",
    "CompactClassificationECOC",
    "CompactClassificationEnsemble",
    "CompactClassificationNaiveBayes",
    "CompactClassificationNeuralNetwork",
    "CompactClassificationSVM",
    "CompactClassificationTree",
    "CompactRegressionEnsemble",
    "CompactRegressionNeuralNetwork",
    "CompactRegressionQuantileLinear",
    "CompactRegressionQuantileNeuralNetwork",
    "CompactRegressionSVM",
    "CompactRegressionTree",
    "CompactTreeBagger",
    "ConfusionMatrixChart",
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
    "RegressionBaggedEnsemble",
    "RegressionEnsemble",
    "RegressionNeuralNetwork",
    "RegressionPartitionedEnsemble",
    "RegressionPartitionedModel",
    "RegressionPartitionedQuantileModel",
    "RegressionPartitionedSVM",
    "RegressionQuantileLinear",
    "RegressionQuantileNeuralNetwork",
    "RegressionSVM",
    "RegressionTree",
    "Report",
    "SequentialSelection",
    "SizeError",
    "Struct",
    "TreeBagger",
    "Undecoded",
    "addMetrics",
    "append",
    "auc",
    "average",
    "classifierEval",
    "classifierTrain",
    "classify",
    "compact",
    "confusionchart",
    "confusionmat",
    "crossval",
    "cvloss",
    "cvpartition",
    "designSet",
    "designecoc",
    "discardSupportVectors",
    "dsClassSize",
    "edge",
    "error",
    "fillprox",
    "fitPosterior",
    "fitSVMPosterior",
    "fitcdiscr",
    "fitcecoc",
    "fitcensemble",
    "fitcknn",
    "fitcnb",
    "fitcnet",
    "fitcsvm",
    "fitctree",
    "fitensemble",
    "fitrensemble",
    "fitrnet",
    "fitrqlinear",
    "fitrqnet",
    "fitrsvm",
    "fitrtree",
    "fscnca",
    "fsrnca",
    "gmmcEval",
    "gmmcTrain",
    "growTrees",
    "grp2idx",
    "inputNormalize",
    "inputSelectExhaustive",
    "inputSelectPlot",
    "inputSelectSequential",
    "kfoldEdge",
    "kfoldLoss",
    "kfoldMargin",
    "kfoldPredict",
    "kfoldfun",
    "knncEval",
    "knncLoo",
    "knncLooWrtK",
    "knncTrain",
    "knnsearch",
    "load",
    "logp",
    "loss",
    "lsecEval",
    "lsecTrain",
    "mahal",
    "margin",
    "maxk",
    "meanMargin",
    "mink",
    "modelOperatingPoint",
    "nbcEval",
    "nbcTrain",
    "ncaLambdaSearch",
    "nodeVariableRange",
    "oobEdge",
    "oobError",
    "oobLoss",
    "oobMargin",
    "oobMeanMargin",
    "oobPermutedPredictorImportance",
    "oobPredict",
    "oobQuantileError",
    "oobQuantilePredict",
    "parpool",
    "pdist2",
    "perfCv",
    "perfLoo",
    "perfcurve",
    "plot",
    "prData",
    "prctile",
    "predict",
    "predictorImportance",
    "prune",
    "qcEval",
    "qcTrain",
    "quantile",
    "quantileError",
    "quantilePredict",
    "rand",
    "randi",
    "randn",
    "randperm",
    "randsample",
    "refit",
    "removeLearners",
    "repairs",
    "repartition",
    "resubEdge",
    "resubLoss",
    "resubMargin",
    "resubPredict",
    "resume",
    "rng",
    "rocmetrics",
    "save",
    "selectFeatures",
    "sequentialfs",
    "sidebyside",
    "sortClasses",
    "statset",
    "summary",
    "surrogateAssociation",
    "svmcEval",
    "svmcTrain",
    "templateDiscriminant",
    "templateECOC",
    "templateEnsemble",
    "templateKNN",
    "templateNaiveBayes",
    "templateSVM",
    "templateTree",
    "test",
    "training",
    "view",
    "zscore",
]
