"""The only classes that ``save`` stores and ``load`` builds."""

from mlcompat.core.objects import MatlabObject
from mlcompat.data.dataset import Dataset
from mlcompat.data.encoding import Encoding
from mlcompat.nca.classification import FeatureSelectionNCAClassification
from mlcompat.nca.regression import FeatureSelectionNCARegression
from mlcompat.nca.search import NCALambdaSearch
from mlcompat.regression import linear, neural, partitioned
from mlcompat.selection.result import InputSelection
from mlcompat.selection.sequentialfs import SequentialSelection
from mlcompat.validation.partition import cvpartition

STORED_CLASSES: dict[str, type[MatlabObject]] = {
    kind.__name__: kind
    for kind in (
        Dataset,
        Encoding,
        cvpartition,
        FeatureSelectionNCAClassification,
        FeatureSelectionNCARegression,
        NCALambdaSearch,
        linear.CompactRegressionQuantileLinear,
        linear.RegressionQuantileLinear,
        neural.CompactRegressionNeuralNetwork,
        neural.CompactRegressionQuantileNeuralNetwork,
        neural.RegressionNeuralNetwork,
        neural.RegressionQuantileNeuralNetwork,
        partitioned.RegressionPartitionedModel,
        partitioned.RegressionPartitionedQuantileModel,
        InputSelection,
        SequentialSelection,
    )
}
