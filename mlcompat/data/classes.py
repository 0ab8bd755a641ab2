"""A classifier's classes: their names, their Prior and the Cost of confusing them."""

from collections.abc import Collection, Mapping
from typing import TYPE_CHECKING, Annotated, Any, Self, TypedDict

import numpy as np
from numpy.typing import ArrayLike

from mlcompat.core.errors import DataError, OptionError
from mlcompat.core.memory import require_memory
from mlcompat.core.objects import MatlabObject, remembered
from mlcompat.core.options import Option
from mlcompat.core.rules import Rule, array, choice, instance
from mlcompat.core.wording import describe
from mlcompat.data.arrays import flatten, is_series, is_table, require_length, require_moderate
from mlcompat.data.labels import (
    MISSING,
    Groups,
    Labels,
    as_levels,
    codes_among,
    group,
    has_label,
    is_categorical,
    level_names,
    read_labels,
    respelled,
)

if TYPE_CHECKING:
    import pandas as pd

PriorValue = str | ArrayLike | Mapping[str, ArrayLike]
CostValue = ArrayLike | Mapping[str, ArrayLike]

_SHARES = array("a number >= 0 per class, not all 0", lambda p: (p >= 0) & p.any())
_COSTS = array("a square matrix of numbers >= 0", lambda cost: cost >= 0)


def _struct(field: str) -> Rule:
    """Allow a struct, or make one of pandas data that has the classes as its index."""

    def convert(value: Any) -> Mapping[str, ArrayLike]:
        if isinstance(value, Mapping):
            return value
        if not (is_series(value) or is_table(value)) or _is_unlabelled(value.index):
            raise ValueError
        if is_table(value) and set(value.columns) == set(value.index):
            value = value.loc[:, value.index]
        return {"ClassNames": value.index, field: value.to_numpy()}

    return Rule(f"a struct of ClassNames and {field}", convert)


def _is_unlabelled(index: "pd.Index") -> bool:
    import pandas as pd

    return isinstance(index, pd.RangeIndex) and (index.start, index.step) == (0, 1)


PRIOR = choice("empirical", "uniform") | _struct("ClassProbs") | _SHARES
COST = _struct("ClassificationCosts") | _COSTS
_NAMES = instance(Collection | int | float | np.generic, "the labels of the classes")


class PriorOption(TypedDict, total=False):
    Prior: Annotated[
        PriorValue,
        Option("empirical", PRIOR, "Each class's share of the weight; by default, as in the data."),
    ]


class ClassNamesOption(TypedDict, total=False):
    ClassNames: Annotated[
        ArrayLike | None,
        Option(None, _NAMES, "The classes to use, in this order; by default all, sorted."),
    ]


class ClassOptions(ClassNamesOption, PriorOption, total=False):
    Cost: Annotated[
        CostValue | None,
        Option(None, COST, "The price of each column's label for each row's class; by default 1."),
    ]


class Classes(MatlabObject):
    """Learners see a class as its code: its position in ``names``, from 0."""

    names: Labels  # Of the same type as the user's labels.
    prior: np.ndarray  # It sums to 1 once the classes have been `balanced` on some rows.
    shares: np.ndarray  # Of the given weights: what a Prior of "empirical" stands for.
    given_cost: np.ndarray | None  # None for 0 on the diagonal and 1 elsewhere.

    def __len__(self) -> int:
        return len(self.names)

    @remembered
    def levels(self) -> np.ndarray:
        """The names as a plain array, also if the labels are categorical."""
        return _plain(self.names)

    @remembered
    def cost(self) -> np.ndarray:
        """``cost[i, j]`` is the price of predicting j when i is true."""
        if self.given_cost is not None:
            return self.given_cost
        require_memory(16 * len(self) ** 2, f"The Cost of {len(self)} classes")
        return 1 - np.eye(len(self))

    def name(self, code: int) -> str:
        """Spell one class, for a message."""
        return repr(level_names(self.levels)[code])

    def labels(self, codes: np.ndarray) -> Labels:
        return self.names[codes]

    def codes(self, labels: Labels, argument: str = "Y") -> np.ndarray:
        """Give `MISSING` for a missing label, and refuse one that is no class."""
        codes = codes_among(self.levels, labels, argument)
        if (is_unknown := (codes == MISSING) & has_label(labels)).any():
            unknown = level_names(_plain(labels[is_unknown][:1]))[0]
            raise DataError(
                f"{argument} holds the label {unknown!r}, which is not among the model's "
                f"ClassNames {describe(level_names(self.levels))}."
            )
        return codes

    def strata(self, codes: np.ndarray) -> Groups:
        """Number rows' classes as cvpartition would number their labels, which decides the folds.

        That is by first appearance for text, and otherwise ascending or in category order.
        """
        first_rows = np.full(len(self), len(codes))
        np.minimum.at(first_rows, codes, np.arange(len(codes)))
        names = self.names
        keys = (
            names.codes
            if is_categorical(names)
            else first_rows
            if names.dtype.kind == "U"
            else names
        )
        order = np.argsort(keys)
        order = order[first_rows[order] < len(codes)]
        numbers = np.zeros(len(self), int)
        numbers[order] = np.arange(len(order))
        return Groups(numbers[codes], self.levels[order])

    def totals(self, codes: np.ndarray, weights: np.ndarray) -> np.ndarray:
        """Add up each class's weights, from left to right."""
        return np.bincount(codes, weights, len(self))

    def balanced(self, totals: np.ndarray) -> Self:
        """Make the prior sum to 1 over the classes that have any weight."""
        prior = np.where(totals > 0, self.prior, 0)
        if not prior.any():
            raise DataError("No row has both a weight and a class whose Prior is above 0.")
        return self._replace(prior=normalized(prior), shares=normalized(totals))

    def reweighted(self, codes: np.ndarray, weights: np.ndarray, totals: np.ndarray) -> np.ndarray:
        """Make each class's weights sum to its prior. The last bits decide ties in k-NN."""
        return weights * self.prior[codes] / np.where(totals > 0, totals, 1)[codes]

    def with_prior(self, prior: PriorValue) -> Self:
        """Take a value that passed `PRIOR`."""
        if isinstance(prior, str):
            shares = self.shares if prior == "empirical" else np.ones(len(self))
        elif isinstance(prior, Mapping):
            order, count = self._positions(prior, "Prior", "ClassProbs")
            shares = _SHARES.check("Prior.ClassProbs", prior["ClassProbs"]).ravel()
            require_length(shares, count, "Prior.ClassProbs", per="name in Prior.ClassNames")
            shares = shares[order]
        else:
            shares = flatten(np.asarray(prior), "Prior")
            require_length(shares, len(self), "Prior", per="class")
        require_moderate(shares, "Prior")
        return self._replace(prior=shares)

    def with_cost(self, cost: CostValue | None) -> Self:
        """Take a value that passed `COST`, or None for the default."""
        if cost is None:
            return self._replace(given_cost=None)
        order, count = np.arange(len(self)), len(self)
        if isinstance(cost, Mapping):
            order, count = self._positions(cost, "Cost", "ClassificationCosts")
            cost = _COSTS.check("Cost.ClassificationCosts", cost["ClassificationCosts"])
        matrix = np.atleast_2d(cost)
        if matrix.shape != (count, count):
            raise OptionError(
                f"Cost must be {count}-by-{count}, with a row and a column per class; "
                f"got shape {np.shape(cost)}."
            )
        return self._replace(given_cost=matrix[np.ix_(order, order)])

    def _positions(
        self, struct: Mapping[str, ArrayLike], option: str, field: str
    ) -> tuple[np.ndarray, int]:
        """Find our classes among a struct's ClassNames, and count those."""
        if not {"ClassNames", field} <= set(struct):
            raise OptionError(
                f"{option} needs the fields ClassNames and {field}; got {list(struct)}."
            )
        listed = read_labels(struct["ClassNames"], f"{option}.ClassNames")
        names = respelled(_plain(listed), self.levels)
        if len(group(names).levels) < len(names):
            raise OptionError(
                f"{option}.ClassNames must be distinct and not missing; got {describe(names)}."
            )
        positions = codes_among(names, self.levels, f"Y, beside {option}.ClassNames,")
        if (positions == MISSING).any():
            absent = level_names(self.levels[positions == MISSING])
            raise OptionError(f"{option} lacks the classes {absent}.")
        return positions, len(names)


def normalized(values: np.ndarray) -> np.ndarray:
    """Divide by the sum, taken from left to right as MATLAB does."""
    return values / values.cumsum()[-1]


def read_classes(
    labels: Labels, weights: np.ndarray, options: ClassOptions
) -> tuple[Classes, np.ndarray]:
    """Give the classes, and each row's code: `MISSING` if its label is missing or not listed."""
    codes, levels = group(labels)
    if (listed := options.get("ClassNames")) is not None:
        names = _listed_names(listed, levels)
        codes, levels = np.append(codes_among(names, levels, "Y"), MISSING)[codes], names
    is_used = codes != MISSING
    if not weights[is_used].any():
        among = "" if listed is None else f" among the ClassNames {describe(level_names(levels))}"
        raise DataError(f"Y has no label{among} in a row that has a weight.")
    shares = normalized(np.bincount(codes[is_used], weights[is_used], len(levels)))
    classes = Classes(names=_typed_as(labels, levels), prior=shares, shares=shares, given_cost=None)
    classes = classes.with_prior(options.get("Prior", "empirical"))
    return classes.with_cost(options.get("Cost")), codes


def _listed_names(listed: ArrayLike, levels: np.ndarray) -> np.ndarray:
    labels = read_labels(listed, "ClassNames")
    if len(group(labels).levels) < len(labels):
        raise OptionError(f"ClassNames must be distinct and not missing; got {describe(listed)}.")
    names = respelled(_plain(labels), levels)
    if (names.dtype.kind == "U") != (levels.dtype.kind == "U") and len(levels):
        raise OptionError(
            f"ClassNames must be labels like those of Y, {describe(levels[:3])}; "
            f"got {describe(names)}."
        )
    if names.dtype.kind != "U" and np.array_equal(typed := names.astype(levels.dtype), names):
        return typed
    return names


def _typed_as(labels: Labels, levels: np.ndarray) -> Labels:
    """Make levels categorical if the labels are, with the same categories."""
    if not is_categorical(labels):
        return levels
    known = as_levels(labels.categories)
    new = levels[codes_among(known, levels, "ClassNames") == MISSING]
    dtype = labels[:0].add_categories(new).dtype if len(new) else labels.dtype
    return labels.from_codes(codes_among(np.append(known, new), levels, "Y"), dtype=dtype)


def _plain(labels: Labels) -> np.ndarray:
    return as_levels(labels.categories)[labels.codes] if is_categorical(labels) else labels
