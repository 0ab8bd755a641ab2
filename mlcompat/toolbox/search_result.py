"""The result of an input selection, and ``inputSelectPlot``."""

from collections.abc import Sequence
from typing import TYPE_CHECKING, Any

import numpy as np
from numpy.typing import ArrayLike

from mlcompat.core.errors import DataError
from mlcompat.core.objects import Unpackable
from mlcompat.core.rules import INDEX, TEXT, Rule, array, instance, list_of
from mlcompat.data.arrays import flatten, require_length
from mlcompat.plots.recognition import RatedModels, plot_recognition
from mlcompat.toolbox.design_sets import read_names

if TYPE_CHECKING:
    import pandas as pd
    from matplotlib.axes import Axes


class InputSelection(Unpackable):
    """Every model of a search. It unpacks into the first five attributes.

    Attributes
    ----------
    bestSelectedInput : ndarray
        The first subset with the highest rate; indices from 1, in the order of selection.
    bestRecogRate : float
        A fraction.
    allSelectedInput : list of ndarray
    allRecogRate : ndarray
        NaN for a model with a singular covariance.
    elapsedTime : float
        Seconds, without the plot.
    mask : ndarray of bool
    names : list of str
        The best subset, for indexing and for reading.
    """

    _outputs = (
        "bestSelectedInput",
        "bestRecogRate",
        "allSelectedInput",
        "allRecogRate",
        "elapsedTime",
    )
    callingFunction: str
    classifier: str
    inputName: list[str]
    allRecogRate: np.ndarray
    elapsedTime: float
    # Each model is an earlier one, or none (-1), with one input added.
    parents: np.ndarray
    added: np.ndarray

    @property
    def bestSelectedInput(self) -> np.ndarray:
        model, inputs = np.nanargmax(self.allRecogRate), []
        while model >= 0:
            inputs.append(self.added[model])
            model = self.parents[model]
        return np.array(inputs[::-1])

    @property
    def bestRecogRate(self) -> float:
        return float(np.nanmax(self.allRecogRate))

    @property
    def allSelectedInput(self) -> list[np.ndarray]:
        return [np.array(subset) for subset in self._subsets()]

    @property
    def mask(self) -> np.ndarray:
        return np.isin(np.arange(1, len(self.inputName) + 1), self.bestSelectedInput)

    @property
    def names(self) -> list[str]:
        return [self.inputName[index - 1].strip() for index in self.bestSelectedInput]

    @property
    def Table(self) -> "pd.DataFrame":
        """All models as a DataFrame, in the order of evaluation."""
        import pandas as pd

        subsets, names = self._subsets(), ["", *(name.strip() for name in self.inputName)]
        columns = {
            "Count": [len(subset) for subset in subsets],
            "Inputs": subsets,
            "Names": [", ".join(names[index] for index in subset) for subset in subsets],
            "RecogRate": self.allRecogRate,
        }
        return pd.DataFrame(columns, pd.RangeIndex(1, len(subsets) + 1, name="Model"))

    def plot(self, ax: "Axes | None" = None, label: str | None = None) -> "Axes":
        """Draw the recognition curve; see `inputSelectPlot`.

        Parameters
        ----------
        ax : matplotlib Axes, optional
            Pass the Axes of another search to compare the two.
        label : str, optional
            For the legend of a comparison; by default the classifier's name.

        Returns
        -------
        matplotlib Axes

        Examples
        --------
        >>> DS = ml.prData("iris")
        >>> ax = ml.inputSelectSequential(DS, plotOpt=0, Verbose=0).plot()
        >>> ax = ml.inputSelectSequential(DS, 4, "qc", plotOpt=0, Verbose=0).plot(ax)
        """
        rates, name = 100 * self.allRecogRate, str(label or self.classifier)
        search = RatedModels(rates, self._subsets(), self.inputName, self.callingFunction, name)
        return plot_recognition(search, ax)

    def _subsets(self) -> list[tuple[int, ...]]:
        subsets: list[tuple[int, ...]] = []
        for parent, added in zip(self.parents.tolist(), self.added.tolist(), strict=True):
            subsets.append((*subsets[parent], added) if parent >= 0 else (added,))
        return subsets

    def _displayed(self) -> dict[str, Any]:
        best = self._properties("classifier", "bestSelectedInput", "names", "bestRecogRate")
        return best | self._properties("allRecogRate", "elapsedTime")


def _rates(value: Any) -> np.ndarray:
    rates = np.asarray(value)
    array("finite numbers").convert(rates[~np.isnan(rates)])
    return rates.astype(float)


_RATES = Rule("finite numbers, of which some but not all may be NaN", _rates)


def inputSelectPlot(
    allRecogRate: ArrayLike,
    allSelectedInput: Sequence[ArrayLike],
    inputName: Sequence[str],
    callingFunction: str,
    *,
    ax: "Axes | None" = None,
    label: str | None = None,
) -> "Axes":
    """Draw the rate of every model, with its inputs' names underneath.

    Where the names would not fit, or when the Axes already holds another search, the models are
    grouped by their number of inputs, and only the best of each group is labelled.

    Parameters
    ----------
    allRecogRate : vector
        In percent; NaN for a model without a rate.
    allSelectedInput : list of vectors
        Each model's inputs, from 1.
    inputName : list of str
    callingFunction : str
        For the title. If it contains "reg", the values are errors and the lowest is best.
    ax : matplotlib Axes, optional
    label : str, optional
        For the legend of a comparison.

    Returns
    -------
    matplotlib Axes

    Examples
    --------
    >>> ml.inputSelectPlot([60, 80, 90], [[1], [2], [2, 1]], ["a", "b"], "my search").get_title()
    'Recognition rates using my search: 3 Models'
    """
    rates = flatten(_RATES.check("allRecogRate", allRecogRate), "allRecogRate")
    listed = instance(list | tuple | np.ndarray, "a list").check(
        "allSelectedInput", allSelectedInput
    )
    subsets = [tuple(list_of(INDEX).check("Each of allSelectedInput", each)) for each in listed]
    require_length(subsets, len(rates), "allSelectedInput", per="rate")
    names, highest = read_names(inputName, "inputName"), max(map(max, subsets))
    if highest > len(names):
        raise DataError(f"allSelectedInput holds input {highest}, but inputName has {len(names)}.")
    title = TEXT.check("callingFunction", callingFunction)
    return plot_recognition(RatedModels(rates, subsets, names, title, str(label or title)), ax)
