"""The only classes that ``save`` stores and ``load`` builds."""

from mlcompat.core.objects import MatlabObject
from mlcompat.data.dataset import Dataset
from mlcompat.data.encoding import Encoding
from mlcompat.learners.linear import quantile
from mlcompat.learners.network import regression
from mlcompat.models.regression import partitioned
from mlcompat.partitions.cvpartition import cvpartition
from mlcompat.selection.nca.classification import FeatureSelectionNCAClassification
from mlcompat.selection.nca.lambda_search import NCALambdaSearch
from mlcompat.selection.nca.regression import FeatureSelectionNCARegression
from mlcompat.selection.sequentialfs import SequentialSelection
from mlcompat.toolbox.search_result import InputSelection

STORED_CLASSES: dict[str, type[MatlabObject]] = {
    kind.__name__: kind
    for kind in (
        Dataset,
        Encoding,
        cvpartition,
        FeatureSelectionNCAClassification,
        FeatureSelectionNCARegression,
        NCALambdaSearch,
        quantile.CompactRegressionQuantileLinear,
        quantile.RegressionQuantileLinear,
        regression.CompactRegressionNeuralNetwork,
        regression.CompactRegressionQuantileNeuralNetwork,
        regression.RegressionNeuralNetwork,
        regression.RegressionQuantileNeuralNetwork,
        partitioned.RegressionPartitionedModel,
        partitioned.RegressionPartitionedQuantileModel,
        InputSelection,
        SequentialSelection,
    )
}
