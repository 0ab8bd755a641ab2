"""The properties of any model of classes, and what a script may assign to them."""

from collections.abc import Mapping
from typing import Any, ClassVar

import numpy as np

from mlcompat.core.objects import AssignableArray
from mlcompat.core.options import outputs
from mlcompat.core.rules import is_empty
from mlcompat.data.classes import COST, PRIOR, Classes, CostValue, PriorValue
from mlcompat.data.dataset import Dataset, Transform
from mlcompat.data.labels import Labels
from mlcompat.models.classification.scores import LossFunction, Scores
from mlcompat.models.classification.transforms import SCORE_TRANSFORM
from mlcompat.models.model import Model
from mlcompat.models.template import Template


class HasClasses(Model):
    """A classifier, or a cross-validated one."""

    # False if Prior and Cost act only on predictions, so that a script may assign them.
    _trains_on_prior: ClassVar[bool] = True
    _classes: Classes

    @classmethod
    def _shared_fields(cls, template: Template, data: Dataset) -> dict[str, object]:
        return super()._shared_fields(template, data) | {"_classes": data.classes}

    @property
    def ClassNames(self) -> Labels:
        return self._classes.names.copy()

    @property
    def ScoreTransform(self) -> Transform:
        return self._response.transform

    @ScoreTransform.setter
    def ScoreTransform(self, value: Transform) -> None:
        transform = "none" if is_empty(value) else SCORE_TRANSFORM.check("ScoreTransform", value)
        self._assign(_response=self._response._replace(transform=transform))

    @property
    def Prior(self) -> np.ndarray:
        return AssignableArray.of(self, "Prior", self._classes.prior)

    @Prior.setter
    def Prior(self, value: PriorValue) -> None:
        self._require_assignable("Prior")
        self._set_prior("empirical" if is_empty(value) else PRIOR.check("Prior", value))

    @property
    def Cost(self) -> np.ndarray:
        return AssignableArray.of(self, "Cost", self._classes.cost)

    @Cost.setter
    def Cost(self, value: CostValue) -> None:
        self._require_assignable("Cost")
        cost = None if is_empty(value) else COST.check("Cost", value)
        self._assign(_classes=self._classes.with_cost(cost))

    def _require_assignable(self, name: str) -> None:
        if self._trains_on_prior:
            raise AttributeError(
                f"{type(self).__name__}.{name} is read-only; pass {name} to the fit function."
            )

    def _set_prior(self, prior: PriorValue) -> None:
        classes = self._classes.with_prior(prior)
        self._assign(_classes=classes.balanced(classes.shares))

    def _are_posteriors(self) -> bool:
        raise NotImplementedError

    def _as_scores(self, raw: np.ndarray) -> Scores:
        return Scores(raw, self._classes, self._response.transform, self._are_posteriors())

    def _loss_function(self, options: Mapping[str, Any]) -> LossFunction:
        return options["LossFun"] or ("mincost" if self._are_posteriors() else "classiferror")

    def _predictions(self, scores: Scores, nargout: int) -> Any:
        """Give the labels, the scores and, if those are probabilities, the expected costs."""
        labels = self._response.shaped(self._classes.labels(scores.predicted()))
        values = None if nargout == 1 else scores.values().copy()
        if not scores.are_posteriors:
            return outputs(nargout, labels, values)
        return outputs(nargout, labels, values, scores.expected_costs() if nargout == 3 else None)

    def _class_summary(self) -> dict[str, Any]:
        return self._properties("ClassNames", "ScoreTransform")
