"""A model's predictions over its training data, along one predictor."""

from typing import TYPE_CHECKING

import numpy as np

from mlcompat.core.errors import OptionError
from mlcompat.core.rules import INDEX, TEXT
from mlcompat.data.arguments import chosen_columns
from mlcompat.data.dataset import Dataset
from mlcompat.plots.quantiles import plot_bands

if TYPE_CHECKING:
    from matplotlib.axes import Axes


def draw_bands(
    data: Dataset,
    predictions: np.ndarray,
    quantiles: np.ndarray,
    predictor: int | str,
    ax: "Axes | None",
    is_one_model: bool = True,
) -> "Axes":
    chosen = (INDEX | TEXT).check("predictor", predictor)
    index = chosen_columns("predictor", [chosen], data.encoding.names)[0]
    if index in data.encoding.categorical:
        raise OptionError(
            f"predictor must be numeric; {data.encoding.names[index]!r} is categorical."
        )
    x = data.matrix[:, index]
    shown = ~np.isnan(predictions[:, 0])
    names = [f"Quantile {level:g}" for level in quantiles] or ["Prediction"]
    labels = data.encoding.names[index], data.response.name
    is_curve = is_one_model and len(data.encoding.names) == 1
    return plot_bands(x[shown], data.y[shown], predictions[shown], names, labels, is_curve, ax)
