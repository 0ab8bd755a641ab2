"""The quantiles of a regression ``TreeBagger``, which are those of Meinshausen (2006)."""

from collections.abc import Callable, Mapping
from typing import TYPE_CHECKING, Any, NamedTuple, TypeVar, Unpack

import numpy as np

from mlcompat.compiled.jit import kernel_input
from mlcompat.core.objects import remembered
from mlcompat.core.options import matlab_call, outputs
from mlcompat.core.pool import run_blocks, split_into_blocks
from mlcompat.core.progress import progress
from mlcompat.data.arrays import Data
from mlcompat.engines.trees.members import Members, Shares, members_of, quantiles_of, shares_of
from mlcompat.learners.treebagger.compact import Trial
from mlcompat.learners.treebagger.options import (
    OobQuantileErrorOptions,
    OobQuantileOptions,
    QuantileErrorOptions,
    QuantileOptions,
)
from mlcompat.learners.treebagger.out_of_bag import OutOfBag
from mlcompat.learners.treebagger.voting import Vote
from mlcompat.models.regression.losses import pinball_losses
from mlcompat.stats.dimensions import squeezed
from mlcompat.stats.quantiles import weighted_quantiles

if TYPE_CHECKING:
    from scipy.sparse import csc_array

Result = TypeVar("Result")

_WORK_PER_NODE = 1000
_WORK_PER_ROW = 50  # At worst a query weights every row; this also bounds a block's memory.


class _Ranked(NamedTuple):
    """The training rows in the order of their responses, in which ``members`` numbers them."""

    order: np.ndarray
    y: np.ndarray
    members: Members


class QuantileForest(OutOfBag):
    @matlab_call()
    def quantilePredict(
        self, X: Data, *pairs: object, nargout: int = 1, **options: Unpack[QuantileOptions]
    ) -> Any:
        """Predict quantiles from the training responses that share a leaf with each row.

        A row that no tree may predict gets the quantiles of all training responses.

        Parameters
        ----------
        X : matrix or DataFrame
        nargout : 1 or 2

        Returns
        -------
        YFit : ndarray
            A column per quantile; for one quantile, shaped as the training response.
        YW : sparse matrix
            The weight of each training row, in a column per row of X.

        Examples
        --------
        >>> x = np.arange(10)
        >>> B = ml.TreeBagger(3, x, x, Method="regression", SampleWithReplacement="off")
        >>> B.quantilePredict([1], Quantile=[0, 0.25, 0.5, 1])
        array([[0.  , 0.75, 2.  , 4.  ]])
        """
        self._require_method("regression", "A quantile")
        return self._quantile_outputs(self._vote(self._encoded(X), options), options, nargout)

    @matlab_call()
    def quantileError(
        self,
        X: Data,
        Y: "Data | None" = None,
        *pairs: object,
        **options: Unpack[QuantileErrorOptions],
    ) -> Any:
        """Measure the weighted mean pinball loss, which for the median is half the absolute error.

        Parameters
        ----------
        X : matrix or DataFrame
        Y : vector or str, optional
            As for `error`.

        Returns
        -------
        ndarray or float
            A value per quantile; unless Mode is 'ensemble', a row of them per tree.

        Examples
        --------
        >>> x = np.arange(10)
        >>> B = ml.TreeBagger(3, x, x, Method="regression", SampleWithReplacement="off")
        >>> round(B.quantileError([1], [4]), 4)
        1.0
        """
        self._require_method("regression", "A quantile")
        return self._quantile_errors(self._trial(X, Y, options), options)

    @matlab_call()
    def oobQuantilePredict(
        self, *pairs: object, nargout: int = 1, **options: Unpack[OobQuantileOptions]
    ) -> Any:
        """Do as `quantilePredict` for each training row, with the trees grown without it.

        Parameters
        ----------
        nargout : 1 or 2

        Returns
        -------
        YFit, YW

        Examples
        --------
        >>> x = np.r_[0:30, 100:130]
        >>> B = ml.TreeBagger(30, x, x // 100, Method="regression", OOBPrediction="on")
        >>> B.oobQuantilePredict()[28:32]
        array([0., 0., 1., 1.])
        """
        self._require_method("regression", "A quantile")
        return self._quantile_outputs(self._oob_trial(options).vote, options, nargout)

    @matlab_call()
    def oobQuantileError(self, *pairs: object, **options: Unpack[OobQuantileErrorOptions]) -> Any:
        """Do as `quantileError`, out of bag.

        Returns
        -------
        ndarray or float

        Examples
        --------
        >>> x = np.r_[0:30, 100:130]
        >>> B = ml.TreeBagger(30, x, x // 100, Method="regression", OOBPrediction="on")
        >>> B.oobQuantileError()
        0.0
        """
        self._require_method("regression", "A quantile")
        return self._quantile_errors(self._oob_trial(options), options)

    @remembered
    def _ranked(self) -> _Ranked:
        order = np.argsort(self._data.y, kind="stable")
        counts, total = (own[order] for own in self._counts), int(self._counts.sum())
        members = members_of(self._engine, self._data.matrix[order], counts, total)
        return _Ranked(order, kernel_input(self._data.y[order]), members)

    def _by_blocks(self, vote: Vote, use: Callable[[Shares], Result]) -> list[Result]:
        (weights, chosen, mask), members, rows = vote.voters, self._ranked.members, len(self._data)

        def work(span: slice) -> Result:
            stops = vote.router.stops(
                vote.matrix[span], chosen, None if mask is None else mask[span]
            )
            return use(shares_of(members, stops, weights, rows))

        work_each = _WORK_PER_NODE * len(chosen) + _WORK_PER_ROW * rows
        return run_blocks(work, split_into_blocks(len(vote.matrix), work_each) or [slice(0)])

    def _quantiles(self, vote: Vote, levels: np.ndarray) -> np.ndarray:
        y = self._ranked.y
        quantiles = np.vstack(self._by_blocks(vote, lambda shares: quantiles_of(shares, y, levels)))
        if (has_no_tree := np.isnan(quantiles[:, 0])).any():
            quantiles[has_no_tree] = weighted_quantiles(self._data.y, self._data.weights, levels)
        return quantiles

    def _response_weights(self, vote: Vote) -> "csc_array":
        from scipy import sparse

        def columns(shares: Shares) -> "csc_array":
            entries = shares.weights.copy(), self._ranked.order[shares.rows], shares.starts
            return sparse.csc_array(entries, (len(self._data), len(shares.starts) - 1))

        return sparse.hstack(self._by_blocks(vote, columns), "csc").sorted_indices()

    def _quantile_outputs(self, vote: Vote, options: Mapping[str, Any], nargout: int) -> Any:
        quantiles = self._quantiles(vote, _levels(options))
        shown = quantiles if quantiles.shape[1] > 1 else self._response.shaped(quantiles)
        return outputs(nargout, shown, self._response_weights(vote) if nargout == 2 else None)

    def _quantile_errors(self, trial: Trial, options: Mapping[str, Any]) -> Any:
        levels, stages = _levels(options), [*trial.vote.voters.stages(options["Mode"])]
        weights, losses = trial.checked_weights(), []
        with progress("Quantile errors", len(stages)) as advance:
            for voters in stages:
                quantiles = self._quantiles(trial.vote._replace(voters=voters), levels)
                losses.append(pinball_losses(trial.y, quantiles, weights, levels))
                advance()
        return squeezed(np.array(losses))


def _levels(options: Mapping[str, Any]) -> np.ndarray:
    return kernel_input(np.ravel(options["Quantile"]))
