"""Out-of-fold scores without a model per fold. They have the bits that those models would give."""

from typing import NamedTuple

import numpy as np

from mlcompat.core.pool import checkpoint, run_blocks, split_into_blocks
from mlcompat.core.progress import progress
from mlcompat.core.structs import Struct
from mlcompat.data.dataset import Dataset, classes_of
from mlcompat.distances.options import parameter_name
from mlcompat.engines.neighbours.search import Neighbours
from mlcompat.engines.neighbours.sums import totals_outside
from mlcompat.learners.knn.voting import Neighbourhood, distance_of, scaling_of, vote
from mlcompat.models.scaling import Scaling


class _FoldWeights(NamedTuple):
    """Each fold rescales its slice of W to the Prior. The tables are folds by classes."""

    data: Dataset
    priors: np.ndarray
    totals: np.ndarray

    @classmethod
    def of(cls, data: Dataset, folds: np.ndarray) -> "_FoldWeights":
        prior, count = classes_of(data).prior, folds.max() + 1
        members = (data.y == code for code in range(len(prior)))
        totals = np.array([totals_outside(data.weights[at], folds[at], count) for at in members])
        totals = np.ascontiguousarray(totals.T)
        priors = np.where(totals > 0, prior, 0)
        sums = np.cumsum(priors, axis=1)[:, -1:]
        return cls(data, priors / np.where(sums > 0, sums, 1), np.where(totals > 0, totals, 1))

    def at(self, fold: int | np.ndarray, rows: np.ndarray) -> np.ndarray:
        """Give the weights that some rows have in the model of a fold."""
        codes = self.data.y[rows]
        cells = fold * self.priors.shape[1] + codes
        return np.asarray(
            self.data.weights[rows] * self.priors.take(cells) / self.totals.take(cells)
        )


def out_of_fold_scores(options: Struct, data: Dataset, folds: np.ndarray) -> np.ndarray:
    """Score each row by the rows of other folds; those of fold 0 only train."""
    matrix, encoding, weights = data.matrix, data.encoding, _FoldWeights.of(data, folds)
    scores = np.full((len(data), len(classes_of(data))), np.nan)

    def score(rows: np.ndarray, found: Neighbours, voters: np.ndarray, votes: np.ndarray) -> None:
        scores[rows] = vote(found, data.y[voters], votes, options.DistanceWeight, scores.shape[1])

    def score_fold(fold: int) -> None:
        train, test = (folds != fold).nonzero()[0], (folds == fold).nonzero()[0]
        own, own_weights = matrix.take(train, axis=0), weights.at(fold, train)
        scaling = scaling_of(options, encoding, own, own_weights)
        for part, found in Neighbourhood(options, encoding, own, scaling).batches(matrix[test]):
            score(test[part], found, train[found.rows], own_weights[found.rows])

    tested = np.flatnonzero(np.bincount(folds)[1:]) + 1
    if len(tested) > 2 and _share_distances(options, data):
        test = np.flatnonzero(folds)
        everyone = Neighbourhood(options, encoding, matrix, Scaling(), folds)
        for part, found in everyone.batches(matrix[test], folds[test]):
            score(test[part], found, found.rows, weights.at(folds[test[part], None], found.rows))
        return scores

    with progress("Folds", len(tested)) as advance:

        def score_folds(block: slice) -> None:
            for fold in tested[block]:
                checkpoint()
                score_fold(fold)
                advance()

        # Small folds gain nothing from threads, and a user's function need not be safe on them.
        if matrix.size < 2**15 or callable(options.Distance) or callable(options.DistanceWeight):
            score_folds(slice(None))
        else:
            run_blocks(score_folds, split_into_blocks(len(tested), 100 * matrix.size))
    return scores


def _share_distances(options: Struct, data: Dataset) -> bool:
    """Tell whether the distance between two rows is the same in every fold."""
    distance = distance_of(options, data.encoding)
    name = parameter_name(distance)
    is_estimated = name in ("Cov", "Scale") and options[name] is None
    return not (is_estimated or options.Standardize or callable(distance))
