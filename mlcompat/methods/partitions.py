"""Methods of a cvpartition."""

from typing import TYPE_CHECKING

import numpy as np
from numpy.typing import ArrayLike

from mlcompat.core.objects import MatlabObject
from mlcompat.methods.lookup import method_of

if TYPE_CHECKING:
    import pandas as pd

    from mlcompat.partitions.cvpartition import cvpartition


def training(partition: MatlabObject, /, i: ArrayLike | None = None) -> np.ndarray:
    """Mark the training rows of fold i, counted from 1.

    Examples
    --------
    >>> c = ml.cvpartition("CustomPartition", [1, 1, 2, 2, 2])
    >>> ml.training(c, 1)
    array([False, False,  True,  True,  True])
    """
    return method_of(partition, "training")(i)


def test(partition: MatlabObject, /, i: ArrayLike | None = None) -> np.ndarray:
    """Mark the test rows of fold i, counted from 1.

    Examples
    --------
    >>> c = ml.cvpartition("CustomPartition", [1, 1, 2, 2, 2])
    >>> ml.test(c, 1)
    array([ True,  True, False, False, False])
    """
    return method_of(partition, "test")(i)


vars(test)["__test__"] = False  # Or pytest would collect it from a user's star import.


def repartition(partition: MatlabObject, /) -> "cvpartition":
    """Draw a new partition of the same kind.

    Examples
    --------
    >>> ml.repartition(ml.cvpartition(20, KFold=4)).TestSize
    array([5, 5, 5, 5])
    """
    return method_of(partition, "repartition")()


def summary(partition: MatlabObject, /) -> "pd.DataFrame":
    """Count the rows of each class in each set of a stratified partition.

    Examples
    --------
    >>> c = ml.cvpartition(["a", "a", "b", "b"], Holdout=0.5)
    >>> ml.summary(c).iloc[:2, :4]
       Set  SetSize StratificationLabel  StratificationCount
    0  all        4                   a                    2
    1  all        4                   b                    2
    """
    return method_of(partition, "summary")()
