"""The trees' combined scores for some rows: of all, of the first few, or of each alone."""

from collections.abc import Iterator, Mapping
from typing import Any, NamedTuple, Self

import numpy as np

from mlcompat.core.errors import OptionError
from mlcompat.data.arrays import flatten, require_length, require_moderate
from mlcompat.engines.trees.routing import SKIPPED, Router, Sums


class Voters(NamedTuple):
    """The trees that a call uses, in the order of `Router`'s parameters."""

    weights: np.ndarray
    chosen: np.ndarray
    mask: np.ndarray | None

    @classmethod
    def of(cls, options: Mapping[str, Any], rows: int, trees: int) -> Self:
        listed = options["Trees"]
        chosen = np.arange(trees) if listed == "all" else np.array(listed) - 1
        if chosen.max() >= trees:
            raise OptionError(f"Trees must be from 1 to {trees}; got {chosen.max() + 1}.")
        weights = np.ones(len(chosen))
        if (given := options.get("TreeWeights")) is not None:
            weights = flatten(given, "TreeWeights")
            require_length(weights, len(chosen), "TreeWeights", per="tree that is used")
            require_moderate(weights, "TreeWeights")
        return cls(weights, chosen, _mask(options.get("UseInstanceForTree", "all"), rows, trees))

    def stages(self, mode: str) -> Iterator["Voters"]:
        """Give the voters behind each entry of a result in this Mode."""
        count = len(self.chosen)
        for last in range(count - 1 if mode == "ensemble" else 0, count):
            if mode == "individual":
                yield Voters(np.ones(1), self.chosen[last : last + 1], self.mask)
            else:
                yield Voters(self.weights[: last + 1], self.chosen[: last + 1], self.mask)


def _mask(given: np.ndarray | str, rows: int, trees: int) -> np.ndarray | None:
    if isinstance(given, str):
        return None
    is_vector = given.ndim < 2 and 1 in (rows, trees) and given.size == rows * trees
    if given.shape != (rows, trees) and not is_vector:
        raise OptionError(
            f"UseInstanceForTree must be {rows}-by-{trees}, with a row per row of X and a column "
            f"per tree; got shape {given.shape}."
        )
    return given.reshape(rows, trees)


class Vote(NamedTuple):
    """Scores have a column per class; in regression their one column is the response."""

    router: Router
    default: np.ndarray  # The scores of a row that no tree may predict.
    matrix: np.ndarray
    voters: Voters

    def scores(self) -> np.ndarray:
        sums = self.router.sums(self.matrix, *self.voters)
        return self._means(sums, out=sums.values)

    def staged_scores(self, mode: str) -> Iterator[np.ndarray]:
        if mode == "cumulative":
            return map(self._means, self.router.running_sums(self.matrix, *self.voters))
        return (self._replace(voters=each).scores() for each in self.voters.stages(mode))

    def deviations(self, scores: np.ndarray) -> np.ndarray:
        """Give the standard deviation of the trees' own scores about these; NaN for no tree."""
        weights, chosen, mask = self.voters
        squares, totals = np.zeros(scores.shape), np.zeros((len(scores), 1))
        each_stops = self.router.each_stops(self.matrix, chosen, mask)
        for weight, stops in zip(weights, each_stops, strict=True):
            used = weight * (stops[:, None] != SKIPPED)
            squares += used * np.square(self.router.trees.values.take(stops, axis=0) - scores)
            totals += used
        return np.sqrt(squares / np.where(totals > 0, totals, np.nan))

    def _means(self, sums: Sums, out: np.ndarray | None = None) -> np.ndarray:
        has_no_tree = sums.weights == 0
        means = np.divide(sums.values, (sums.weights + has_no_tree)[:, None], out=out)
        means[has_no_tree] = self.default
        return means
