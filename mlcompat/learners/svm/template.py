"""How an SVM is fitted, whatever it predicts."""

from typing import ClassVar

from mlcompat.core.errors import NotSupportedError, OptionError
from mlcompat.data.dataset import Dataset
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
        if "Alpha" in self.given and data.rows is not None:
            raise OptionError("Alpha cannot be used with cross-validation or in fitcecoc.")
        rows = TrainingRows.of(data)
        solution = sound_solution(rows, settings_for(self.options, rows), self.given)
        return self._model._solved(self, data, solution)

    @property
    def draws(self) -> Draws:
        return "planned" if self.given.get("KernelScale") == "auto" else "nothing"

    def skip(self, data: Dataset) -> None:
        if self.draws == "planned":
            rows = TrainingRows.of(data)
            positives = int((rows.y > 0).sum()) if rows.task == "two classes" else None
            skip_automatic_scale(len(rows.y), positives)
