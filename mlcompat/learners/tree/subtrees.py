"""The losses of a tree's pruned forms, and the methods that prune a full tree."""

import functools
from collections.abc import Callable, Mapping
from typing import TYPE_CHECKING, Any, ClassVar, NamedTuple, Self, Unpack, cast

import numpy as np

from mlcompat.core.errors import OptionError
from mlcompat.core.memory import require_memory
from mlcompat.core.notices import warn
from mlcompat.core.objects import remembered
from mlcompat.core.options import at_most_one, matlab_call, outputs
from mlcompat.core.rules import choice
from mlcompat.core.structs import Struct
from mlcompat.core.wording import describe
from mlcompat.engines.trees.pruning import cut_at
from mlcompat.engines.trees.routing import Router
from mlcompat.learners.tree.inspection import Inspectable
from mlcompat.learners.tree.options import CRITERIA, CvlossOptions, PruneOptions, TreeOptions
from mlcompat.learners.tree.storage import stored
from mlcompat.models.fitting import Job, draw_partition, fit_many
from mlcompat.models.model import FullModel
from mlcompat.models.partitioned import encoded_for, fold_jobs
from mlcompat.partitions.splits import Split
from mlcompat.stats.dimensions import squeezed

if TYPE_CHECKING:
    from mlcompat.learners.tree.template import TaskTemplate, TreeTemplate

_TIE = 1e-12  # Losses that differ by no more than this share are equal.


class Judged(NamedTuple):
    """Rows on which to measure a loss. Each has a response and a weight."""

    stops: np.ndarray  # In the whole tree.
    y: np.ndarray
    weights: np.ndarray


class Tree(Inspectable):
    """What compact trees of both tasks share."""

    def _row_losses(self, nodes: np.ndarray, y: np.ndarray, function: str | None) -> np.ndarray:
        """Give each row's loss at a node, under a named LossFun or else the default one."""
        raise NotImplementedError

    def _stops(self, matrix: np.ndarray) -> np.ndarray:
        """Give the node, from 0, at which each encoded row stops."""
        return self._router.stops(matrix)[0]

    @remembered
    def _router(self) -> Router:
        return Router(self._engine)

    def _levels_of(self, subtrees: str | int | list[int]) -> np.ndarray:
        """Give the levels that the option Subtrees names."""
        if subtrees in (0, [0]):
            return np.zeros(1, int)
        count = len(self._subtrees.alphas)
        levels = np.arange(count) if subtrees == "all" else np.array(subtrees)
        if (np.diff(levels) < 0).any() or levels[-1] >= count:
            raise OptionError(
                f"Subtrees must be ascending levels from 0 to {count - 1}, the largest in "
                f"PruneList; got {describe(subtrees)}."
            )
        return levels

    def _pruned_stops(self, matrix: np.ndarray, options: Mapping[str, Any]) -> np.ndarray:
        """Do as `_stops` under Subtrees, with a column for each of several levels."""
        stops, levels = self._stops(matrix), self._levels_of(options["Subtrees"])
        if len(levels) == 1:
            return self._subtrees.stand_ins(levels[0])[stops] if levels[0] else stops
        size = 8 * len(stops) * len(levels) * (self._class_count() + 3)
        require_memory(size, f"Predicting {len(stops):,} rows by {len(levels):,} Subtrees")
        return np.column_stack([self._subtrees.stand_ins(level)[stops] for level in levels])

    def _loss_sums(self, rows: Judged, function: str | None = None) -> np.ndarray:
        """Give three rows, with a column per level: the weighted sums of 1, loss and its square."""

        # An infinite loss could not be taken out of a sum again, so those are counted apart.
        def terms(chosen: np.ndarray, nodes: np.ndarray) -> np.ndarray:
            losses = self._row_losses(nodes, rows.y[chosen], function)
            is_finite = np.isfinite(losses)
            losses = np.where(is_finite, losses, 0)
            weighted = rows.weights[chosen] * losses
            return np.column_stack([~is_finite, weighted, weighted * losses])

        with np.errstate(all="ignore"):
            sums = self._subtrees.totals(rows.stops, terms)
        sums[1:, sums[0] > 0] = np.inf
        sums[0] = rows.weights.sum()
        return sums

    def _losses_by_level(
        self,
        rows: Judged,
        loss_at: Callable[[np.ndarray], float],
        nargout: int,
        options: Mapping[str, Any],
    ) -> Any:
        """Give the outputs of `loss`. ``loss_at`` measures the rows if they stop at other nodes."""
        levels, function = self._levels_of(options["Subtrees"]), options["LossFun"]
        if nargout == 1 and len(levels) == 1 and not levels[0]:
            return outputs(nargout, loss_at(rows.stops), None, None, None)
        if callable(function):
            losses = np.array([loss_at(self._subtrees.stand_ins(k)[rows.stops]) for k in levels])
            errors = np.full(len(levels), np.nan)
        else:
            loss_at(rows.stops)  # It refuses rows that have no weight.
            losses, errors = _mean_losses(self._loss_sums(rows, function)[:, levels], len(rows.y))
        return outputs(nargout, *self._with_best_level(losses, errors, levels, options))

    def _with_best_level(
        self, losses: np.ndarray, errors: np.ndarray, levels: np.ndarray, options: Mapping[str, Any]
    ) -> tuple[Any, ...]:
        least = np.nan_to_num(losses, nan=np.inf).argmin()
        slack = np.nan_to_num(errors[least]) if options["TreeSize"] == "se" else 0
        is_good = losses <= losses[least] + slack + _TIE * abs(losses[least])
        best = int(levels[is_good].max(initial=levels[least]))
        leaves = self._subtrees.leaf_counts()[levels]
        return squeezed(losses), squeezed(errors), squeezed(leaves), best


def _mean_losses(sums: np.ndarray, count: int) -> tuple[np.ndarray, np.ndarray]:
    """Turn `_loss_sums` over ``count`` rows into mean losses and their standard errors."""
    means, squares = sums[1:] / sums[0]
    with np.errstate(all="ignore"):
        return means, np.sqrt(np.maximum(squares - means**2, 0) / count)


class FullTree(FullModel, Tree):
    """What full trees of both tasks share."""

    _template_kind: ClassVar[type["TreeTemplate"]]

    @property
    def ModelParameters(self) -> Struct:
        return cast("TaskTemplate", self._template).parameters(self._data)

    @classmethod
    @matlab_call(fill_defaults=False, has_defaults=False)
    def template(cls, *pairs: object, **options: Unpack[TreeOptions]) -> "TreeTemplate":
        """Do as `templateTree`, for this task. This is its older name.

        Returns
        -------
        template

        Examples
        --------
        >>> ml.RegressionTree.template("MinLeaf", 5).given
          struct with fields:
        <BLANKLINE>
            MinLeafSize: 5
        """
        return cls._template_kind.of(options)

    def compact(self) -> Any:
        return super().compact()._as_sound()

    @matlab_call()
    def prune(self, *pairs: object, **options: Unpack[PruneOptions]) -> Self:
        """Give a smaller tree, with its nodes numbered afresh; with no option, fill in PruneList.

        Returns
        -------
        tree

        Examples
        --------
        >>> iris = ml.prData("iris")
        >>> Mdl = ml.fitctree(iris.input.T, iris.output)
        >>> Mdl.NumNodes, Mdl.prune(Level=2).NumNodes
        (9, 5)
        """
        criterion = options["Criterion"] or self._prune_criterion
        criterion = criterion or self.ModelParameters.PruneCriterion
        choice(*CRITERIA[self._task]["PruneCriterion"]).check("Criterion", criterion)
        tree = self._replace(_prune_criterion=criterion)
        return tree._replace(_nodes=stored(cut_at(self._engine, tree._nodes_to_cut(options))))

    def _nodes_to_cut(self, options: Mapping[str, Any]) -> np.ndarray:
        way = at_most_one(options, ("Level", "Alpha", "Nodes"))
        if way == "Nodes":
            return self._node_mask("Nodes", options["Nodes"])
        level = self._subtrees.level_at(options["Alpha"]) if way == "Alpha" else options["Level"]
        if not level:
            return np.zeros(self.NumNodes, bool)
        if level > (last := len(self.PruneAlpha) - 1):
            warn(f"Level {level} is above the tree's last, {last}, so only the root is left.")
        return np.asarray(self.PruneList <= level)

    @matlab_call()
    def cvloss(self, *pairs: object, nargout: int = 1, **options: Unpack[CvlossOptions]) -> Any:
        """Cross-validate the loss at some levels of pruning, to find the best.

        Each fold grows a tree afresh, and prunes it at a price per leaf that is typical of the
        level: the geometric mean of the level's PruneAlpha and the next.

        Parameters
        ----------
        nargout : 1 to 4

        Returns
        -------
        E, SE, Nleaf : number or ndarray
            The loss, its standard error and the number of leaves, for each of the Subtrees.
        BestLevel : int

        Examples
        --------
        >>> iris = ml.prData("iris")
        >>> _ = ml.rng(1)
        >>> Mdl = ml.fitctree(iris.input.T, iris.output)
        >>> E, SE, Nleaf, BestLevel = Mdl.cvloss(Subtrees="all", nargout=4)
        >>> Nleaf.tolist(), BestLevel
        ([5, 4, 3, 2, 1], 2)
        """
        levels, data = self._levels_of(cast(str, options["Subtrees"])), self._training_data()
        roots = np.sqrt(self._subtrees.alphas)
        alphas = np.append(roots[:-1] * roots[1:], np.inf)[levels]
        jobs = fold_jobs(self._template, data, draw_partition(data, options))
        work = functools.partial(_fold_sums, alphas, self._prune_criterion)
        losses, errors = _mean_losses(np.sum(fit_many("Folds", jobs, work), axis=0), len(data))
        return outputs(nargout, *self._with_best_level(losses, errors, levels, options))


def _fold_sums(alphas: np.ndarray, criterion: str | None, job: Job) -> np.ndarray:
    tree: Tree = job.fit()._replace(_prune_criterion=criterion)._as_sound()
    data, test = job.data, cast(Split, job.split).test
    rows = Judged(tree._stops(encoded_for(tree, data, test)), data.y[test], data.weights[test])
    return tree._loss_sums(rows)[:, tree._subtrees.level_at(alphas)]
