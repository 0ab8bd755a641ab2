"""What a full classifier adds to a compact one: its methods on the training rows."""

from typing import Any, Unpack

import numpy as np

from mlcompat.core.options import matlab_call
from mlcompat.data.classes import PriorValue
from mlcompat.data.dataset import Dataset
from mlcompat.models.classification.classifier import Classifier, Labelled, loss_weights
from mlcompat.models.classification.options import LossFunOption, NoOptions
from mlcompat.models.model import FullModel


class FullClassifier(FullModel, Classifier):
    @matlab_call()
    def resubPredict(self, *pairs: object, nargout: int = 1, **options: Unpack[NoOptions]) -> Any:
        """Do as `predict`, on the training rows.

        Parameters
        ----------
        nargout : 1, 2 or 3

        Returns
        -------
        label, score, cost

        Examples
        --------
        >>> ml.fitcknn([1, 2, 3, 10], [0, 0, 1, 1], NumNeighbors=3).resubPredict()
        array([0, 0, 0, 1])
        """
        return self._predict(self._data.matrix, nargout, options)

    @matlab_call()
    def resubLoss(self, *pairs: object, **options: Unpack[LossFunOption]) -> Any:
        """Do as `loss`, on the training rows with their weights.

        Returns
        -------
        float

        Examples
        --------
        >>> ml.fitcknn([1, 2, 3, 10], [0, 0, 1, 1], NumNeighbors=3).resubLoss()
        0.25
        """
        return self._loss(self._training_rows(), options)

    @matlab_call()
    def resubMargin(self, *pairs: object, **options: Unpack[NoOptions]) -> np.ndarray:
        """Do as `margin`, on the training rows.

        Returns
        -------
        ndarray

        Examples
        --------
        >>> ml.fitcknn([1, 2, 3, 10], [0, 0, 1, 1], NumNeighbors=3).resubMargin().round(2)
        array([ 0.33,  0.33, -0.33,  0.33])
        """
        return self._margins(self._training_rows(), options)

    @matlab_call()
    def resubEdge(self, *pairs: object, **options: Unpack[NoOptions]) -> Any:
        """Do as `edge`, on the training rows with their weights.

        Returns
        -------
        float

        Examples
        --------
        >>> round(ml.fitcknn([1, 2, 3, 10], [0, 0, 1, 1], NumNeighbors=3).resubEdge(), 4)
        0.1667
        """
        return self._edge(self._training_rows(), options)

    def _training_rows(self) -> Labelled:
        return Labelled(self._data.matrix, self._data.y, loss_weights(self._data))

    def _training_data(self) -> Dataset:
        return super()._training_data()._replace(classes=self._classes)

    def _set_prior(self, prior: PriorValue) -> None:
        data = self._template.weighted(self._data._replace(classes=self._classes.with_prior(prior)))
        self._assign(_data=data, _classes=data.classes)

    def _class_summary(self) -> dict[str, Any]:
        return super()._class_summary() | self._properties("NumObservations")
