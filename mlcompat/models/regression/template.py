"""The templates of any regression learner: how responses are read, and which rows are kept."""

from typing import ClassVar

import numpy as np

from mlcompat.core.errors import DataError
from mlcompat.core.structs import Struct
from mlcompat.data.arguments import read_arguments, read_numbers
from mlcompat.data.arrays import Data, require_moderate
from mlcompat.data.dataset import Dataset
from mlcompat.models.regression.partitioned import (
    PartitionedRegressor,
    RegressionPartitionedModel,
    RegressionPartitionedQuantileModel,
)
from mlcompat.models.template import Template
from mlcompat.partitions.cvpartition import cvpartition


class RegressorTemplate(Template):
    Type = "regression"
    _partitioned: ClassVar[type[PartitionedRegressor]] = RegressionPartitionedModel

    def read(self, X: Data, Y: Data, options: Struct) -> Dataset:
        data = Dataset.of(read_arguments(X, Y, options, read_numbers))
        require_moderate(data.y, "Y")
        is_kept = ~np.isnan(data.y) & (data.weights > 0)
        if not is_kept.any():
            raise DataError("Y has no value that is not NaN and has a weight.")
        data = data.keep(is_kept)
        data.predictors.require_moderate()
        transform = options.get("ResponseTransform", "none")
        return data._replace(response=data.response._replace(transform=transform))

    def cross_validated(self, data: Dataset, partition: cvpartition) -> PartitionedRegressor:
        return self._partitioned._train(self, data, partition)


class QuantileTemplate(RegressorTemplate):
    """Its options include `QuantilesOption`."""

    _partitioned = RegressionPartitionedQuantileModel
