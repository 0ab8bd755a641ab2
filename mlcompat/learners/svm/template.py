"""How an SVM is fitted, whatever it predicts."""

from typing import ClassVar

from mlcompat.core.errors import NotSupportedError, OptionError
from mlcompat.core.notices import warn
from mlcompat.core.structs import Struct
from mlcompat.data.arrays import require_length
from mlcompat.data.dataset import Dataset, classes_of
from mlcompat.data.labels import level_names
from mlcompat.learners.svm.model import HasSolution
from mlcompat.learners.svm.repair import sound_solution
from mlcompat.learners.svm.rows import TrainingRows
from mlcompat.learners.svm.scale import skip_automatic_scale
from mlcompat.learners.svm.settings import settings_for
from mlcompat.models.template import Draws, Template


class MachineTemplate(Template):
    """It comes before the task's template among a learner's bases."""

    Method = "SVM"
    _model: ClassVar[type[HasSolution]]

    def check(self) -> None:
        if "PolynomialOrder" in self.given and self.given.get("KernelFunction") != "polynomial":
            raise OptionError("PolynomialOrder needs KernelFunction='polynomial'.")
        if self.given.get("RemoveDuplicates"):
            raise NotSupportedError(
                "RemoveDuplicates=True is not supported. Leave it out; the optimum is the same."
            )

    def fit(self, data: Dataset) -> HasSolution:
        options, rows = self._options_for(data), TrainingRows.of(data)
        solution = sound_solution(rows, settings_for(options, rows), self.given)
        if data.rows is None and (sign := solution.dual.only_sign()):
            names = level_names(classes_of(data).levels)
            absent, present = names if sign > 0 else names[::-1]
            warn(
                f"Class {absent!r} has no complete row with a weight, Prior and Cost above 0, so "
                f"the SVM always predicts {present!r}."
            )
        return self._model._solved(self, data, solution)

    def _options_for(self, data: Dataset) -> Struct:
        """Drop the values of Alpha whose rows were dropped."""
        if (alpha := self.given.get("Alpha")) is None:
            return self.options
        if data.rows is not None:
            raise OptionError("Alpha cannot be used with cross-validation or in fitcecoc.")
        if data.rows_used is None or alpha.size == len(data):
            return self.options
        require_length(alpha.ravel(), len(data.rows_used), "Alpha")
        return Struct(self.options, Alpha=alpha.ravel()[data.rows_used])

    @property
    def draws(self) -> Draws:
        return "planned" if self.given.get("KernelScale") == "auto" else "nothing"

    def skip(self, data: Dataset) -> None:
        if self.draws == "planned":
            rows = TrainingRows.of(data)
            positives = int((rows.y > 0).sum()) if rows.task == "two classes" else None
            skip_automatic_scale(len(rows.y), positives)
