"""What a ``TreeBagger`` can tell from the rows that each tree was grown without."""

from collections.abc import Mapping
from typing import Any, Unpack

import numpy as np

from mlcompat.core.errors import OptionError
from mlcompat.core.objects import remembered
from mlcompat.core.options import matlab_call
from mlcompat.engines.trees.permutation import Effects, standardized
from mlcompat.engines.trees.routing import Router
from mlcompat.learners.treebagger.compact import CompactTreeBagger, Trial
from mlcompat.learners.treebagger.options import OobCurveOptions, OobOptions
from mlcompat.models.model import HoldsData


class OutOfBag(HoldsData, CompactTreeBagger):
    ComputeOOBPrediction: bool
    ComputeOOBPredictorImportance: bool
    _counts: np.ndarray  # As in `Bag`.
    _effects: np.ndarray

    def _router(self) -> Router:
        router = super()._router()
        trees, counts = router.trees.tree_count, self._counts
        shuffled = len(self._encoding.names) if self.ComputeOOBPredictorImportance else 0
        is_sound = counts.shape == (trees, len(self._data)) and counts.dtype.kind == "u"
        if not is_sound or self._effects.shape != (trees, len(Effects._fields), shuffled):
            raise ValueError("its samples or its importances do not fit its trees")
        return router

    @remembered
    def OOBIndices(self) -> np.ndarray:
        """Entry (i, j) tells whether tree j was grown without row i."""
        if not self.ComputeOOBPrediction:
            raise AttributeError(_needs("OOBIndices", "OOBPrediction"))
        return np.equal(self._counts, 0).T

    @property
    def OOBInstanceWeight(self) -> np.ndarray:
        """The number of trees that were grown without each row."""
        return np.count_nonzero(self.OOBIndices, axis=1)

    @property
    def OOBPermutedPredictorDeltaError(self) -> np.ndarray:
        """The rise in a tree's error when a predictor is shuffled: its mean over its deviation."""
        return standardized(self._measured().error)

    @property
    def OOBPermutedPredictorDeltaMeanMargin(self) -> np.ndarray:
        """The same for the fall in a tree's mean margin; empty in regression."""
        return standardized(self._measured().margin) if self._class_names else np.empty(0)

    @property
    def OOBPermutedPredictorCountRaiseMargin(self) -> np.ndarray:
        """The same for the number of margins lowered less that raised; empty in regression."""
        return standardized(self._measured().lowered) if self._class_names else np.empty(0)

    # MATLAB's older names.
    OOBPermutedVarDeltaError = OOBPermutedPredictorDeltaError
    OOBPermutedVarDeltaMeanMargin = OOBPermutedPredictorDeltaMeanMargin
    OOBPermutedVarCountRaiseMargin = OOBPermutedPredictorCountRaiseMargin

    @matlab_call()
    def oobPredict(self, *pairs: object, nargout: int = 1, **options: Unpack[OobOptions]) -> Any:
        """Do as `predict` for each training row, with the trees that were grown without it.

        Parameters
        ----------
        nargout : 1, 2 or 3

        Returns
        -------
        Yfit, scores, stdevs

        Examples
        --------
        >>> x = np.r_[0:10, 20:30]
        >>> ml.TreeBagger(30, x, x > 15, OOBPrediction="on").oobPredict()[8:12].tolist()
        ['0', '0', '1', '1']
        """
        return self._predictions(self._oob_trial(options).vote, nargout)

    @matlab_call()
    def oobError(self, *pairs: object, **options: Unpack[OobCurveOptions]) -> Any:
        """Do as `error`, out of bag. A row that has no tree yet counts, with DefaultYfit.

        Returns
        -------
        ndarray or float
            A value per tree, unless Mode is 'ensemble'.

        Examples
        --------
        >>> x = np.r_[0:10, 20:30]
        >>> ml.TreeBagger(30, x, x > 15, OOBPrediction="on").oobError(Mode="ensemble")
        0.0
        """
        return self._errors(self._oob_trial(options), options["Mode"])

    @matlab_call()
    def oobMargin(self, *pairs: object, **options: Unpack[OobCurveOptions]) -> np.ndarray:
        """Do as `margin`, out of bag.

        Returns
        -------
        ndarray
            A column per tree, unless Mode is 'ensemble'.

        Examples
        --------
        >>> x = np.r_[0:10, 20:30]
        >>> ml.TreeBagger(30, x, x > 15, OOBPrediction="on").oobMargin(Mode="ensemble")[:3]
        array([1., 1., 1.])
        """
        self._require_method("classification", "A margin")
        return self._margins(self._oob_trial(options), options["Mode"])

    @matlab_call()
    def oobMeanMargin(self, *pairs: object, **options: Unpack[OobCurveOptions]) -> Any:
        """Do as `meanMargin`, out of bag.

        Returns
        -------
        ndarray or float
            A value per tree, unless Mode is 'ensemble'.

        Examples
        --------
        >>> x = np.r_[0:10, 20:30]
        >>> ml.TreeBagger(30, x, x > 15, OOBPrediction="on").oobMeanMargin()[-2:].round(2)
        array([1., 1.])
        """
        self._require_method("classification", "A margin")
        return self._mean_margins(self._oob_trial(options), options["Mode"])

    def _oob_trial(self, options: Mapping[str, Any]) -> Trial:
        if not self.ComputeOOBPrediction:
            raise OptionError(_needs("An out-of-bag result", "OOBPrediction"))
        vote = self._vote(self._data.matrix, {**options, "UseInstanceForTree": self.OOBIndices})
        return Trial(vote, self._data.y, self._data.weights)

    def _measured(self) -> Effects:
        if not self.ComputeOOBPredictorImportance:
            raise AttributeError(_needs("Permutation importance", "OOBPredictorImportance"))
        return Effects(*self._effects.swapaxes(0, 1))


def _needs(subject: str, option: str) -> str:
    return f"{subject} needs a TreeBagger that was grown with {option}='on'."
