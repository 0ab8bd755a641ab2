"""The table of the ways to build an ensemble."""

from collections.abc import Mapping
from typing import Literal, NamedTuple

# What a learner adds to the ensemble: its own scores or responses; 1 for its label and -1 for the
# other class; or its response for the first class, and the negative of that for the second.
Vote = Literal["output", "label", "sign"]

_BOOSTED = {"MaxNumSplits": 10, "MinLeafSize": 1, "MinParentSize": 2}
_BOOSTED_RESPONSES = _BOOSTED | {"MinParentSize": 10}
_RESAMPLING = ("Resample", "FResample", "Replace")
_BOOSTING = ("LearnRate", *_RESAMPLING)
_PSEUDO_LOSS = "the weighted pseudo-loss"
_SQUARES = "the weighted mean squared error"


class Method(NamedTuple):
    tasks: tuple[str, ...]
    options: tuple[str, ...]  # Those of `PARTICULAR_OPTIONS` that it takes.
    error: str = ""  # What FitInfo holds; nothing for a method that averages its learners.
    tree_defaults: Mapping[str, int] = {}
    vote: Vote = "output"
    learners: tuple[str, ...] = ("tree", "discriminant")

    @property
    def boosts(self) -> bool:
        return bool(self.error)


_CLASSES, _RESPONSES = ("classification",), ("regression",)
METHODS = {
    "Bag": Method(_CLASSES + _RESPONSES, _RESAMPLING),
    "Subspace": Method(_CLASSES, ("NPredToSample",), learners=("knn", "discriminant")),
    "AdaBoostM1": Method(
        _CLASSES, _BOOSTING, "the weighted classification error", _BOOSTED, "label"
    ),
    "AdaBoostM2": Method(_CLASSES, _BOOSTING, _PSEUDO_LOSS, _BOOSTED),
    "RUSBoost": Method(_CLASSES, ("LearnRate", "RatioToSmallest"), _PSEUDO_LOSS, _BOOSTED),
    "GentleBoost": Method(_CLASSES, _BOOSTING, _SQUARES, _BOOSTED_RESPONSES, "sign", ("tree",)),
    "LogitBoost": Method(_CLASSES, _BOOSTING, _SQUARES, _BOOSTED_RESPONSES, "sign", ("tree",)),
    "LSBoost": Method(_RESPONSES, _BOOSTING, _SQUARES, _BOOSTED_RESPONSES | {"MinLeafSize": 5}),
}
PARTICULAR_OPTIONS = (*_BOOSTING, "NPredToSample", "RatioToSmallest")
# The losses that these methods minimize. The others add up probabilities.
BINARY_LOSSES = {
    "AdaBoostM1": "exponential",
    "GentleBoost": "exponential",
    "LogitBoost": "binodeviance",
}
