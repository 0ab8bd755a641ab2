"""The options of the nearest-neighbour classifier."""

from collections.abc import Callable
from typing import Annotated, TypeAlias

import numpy as np
from numpy.typing import ArrayLike

from mlcompat.core.options import Option
from mlcompat.core.rules import COUNT, FLAG, FUNCTION, choice
from mlcompat.distances.options import DISTANCE, EXPONENT, DistanceValue, SearchOptions
from mlcompat.models.classification.options import ClassifierOptions
from mlcompat.models.scaling import StandardizeOption

WeightValue: TypeAlias = str | Callable[[np.ndarray], ArrayLike]

_WEIGHT = choice("equal", "inverse", "squaredinverse") | FUNCTION
_TIE_RULE = choice("smallest", "nearest", "random")


class KNNOptions(SearchOptions, StandardizeOption, total=False):
    NumNeighbors: Annotated[int, Option(1, COUNT, "This many of the nearest rows vote.")]
    Distance: Annotated[
        DistanceValue | None,
        Option(None, DISTANCE, "It is 'euclidean' by default, or 'hamming' for categories."),
    ]
    Exponent: Annotated[
        float | None, Option(None, EXPONENT, "The 'minkowski' exponent is 2 by default.")
    ]
    DistanceWeight: Annotated[
        WeightValue, Option("equal", _WEIGHT, "Votes are weighted by this function of distance.")
    ]
    IncludeTies: Annotated[
        bool | str, Option(False, FLAG, "Every row that is as near as the last neighbour votes.")
    ]
    BreakTies: Annotated[
        str, Option("smallest", _TIE_RULE, "This says which of several tied classes is predicted.")
    ]


class FitKNNOptions(KNNOptions, ClassifierOptions, total=False): ...
