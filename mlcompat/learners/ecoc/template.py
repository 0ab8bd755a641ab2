"""fitcecoc and templateECOC."""

from typing import Any, Unpack

import numpy as np

from mlcompat.core.errors import OptionError
from mlcompat.core.notices import warn
from mlcompat.core.objects import remembered
from mlcompat.core.options import matlab_call
from mlcompat.core.structs import Struct
from mlcompat.data.arrays import Data
from mlcompat.data.dataset import Dataset, classes_of
from mlcompat.learners.ecoc.binary import ColumnTemplate, WithPosterior, draws_of
from mlcompat.learners.ecoc.codings import check_custom, coding_matrix, is_random
from mlcompat.learners.ecoc.model import ClassificationECOC
from mlcompat.learners.ecoc.options import (
    TEMPLATES,
    ECOCOptions,
    FitECOCOptions,
    Learner,
    TemplateOptions,
)
from mlcompat.learners.ecoc.partitioned import ClassificationPartitionedECOC
from mlcompat.learners.svm.classification import SVMTemplate
from mlcompat.models.classification.partitioned import ClassificationPartitionedModel
from mlcompat.models.classification.template import ClassifierTemplate
from mlcompat.models.fitting import Job, compacted, fit_function, fit_many, fit_model
from mlcompat.models.template import Draws
from mlcompat.partitions.cvpartition import cvpartition


class ECOCTemplate(ClassifierTemplate):
    """An unfitted ECOC classifier, from `templateECOC`."""

    Method, Options = "ECOC", TemplateOptions
    _partitioned = ClassificationPartitionedECOC

    def check(self) -> None:
        if not isinstance(self.options.Coding, str):
            check_custom(self.options.Coding)
        if any(isinstance(learner, ECOCTemplate) for learner in self._learners):
            raise OptionError("Learners must be binary learners, such as templateSVM's; got ECOC.")

    @remembered
    def _learners(self) -> list[ClassifierTemplate]:
        """One for all columns, or one for each."""
        given = self.options.Learners
        learners = given if isinstance(given, list) else [given]
        return [_template(each, self.options.FitPosterior) for each in learners]

    def with_categories(self, data: Dataset) -> Dataset:
        first, *others = (learner.with_categories(data) for learner in self._learners)
        if any(other.encoding.categorical != first.encoding.categorical for other in others):
            raise OptionError(
                "The Learners disagree on which predictors are categorical; "
                "list those in CategoricalPredictors."
            )
        return first

    def fit(self, data: Dataset) -> ClassificationECOC:
        coding = coding_matrix(self.options.Coding, len(classes_of(data)))
        jobs, count = self._jobs(data, coding), coding.shape[1]
        if len(jobs) < count:
            warn(
                f"A class has no training rows, which leaves {count - len(jobs)} of the {count} "
                "columns of the coding without one side; their binary learners are empty."
            )
        models = fit_many("Binary learners", list(jobs.values()), compacted)
        fitted = dict(zip(jobs, models, strict=True))
        totals = classes_of(data).totals(data.y, data.weights)
        return ClassificationECOC._fitted(
            self,
            data,
            BinaryLearners=tuple(map(fitted.get, range(count))),
            CodingMatrix=coding,
            LearnerWeights=np.where(coding, totals[:, None], 0).sum(axis=0),
            _binary_loss=self.options.BinaryLoss,
        )

    def _jobs(self, data: Dataset, coding: np.ndarray) -> dict[int, Job]:
        """Give a job for each column that has rows on both sides."""
        learners, count = self._learners, coding.shape[1]
        if len(learners) not in (1, count):
            raise OptionError(
                f"Learners must have one template, or one for each of the coding's {count} "
                f"columns; got {len(learners)}."
            )
        present = coding[classes_of(data).prior > 0]
        has_both = (present.max(axis=0) > 0) & (present.min(axis=0) < 0)
        jobs = {}
        for column in np.flatnonzero(has_both).tolist():
            template = ColumnTemplate(
                given=self._verbosity,
                learner=learners[column % len(learners)],
                classes=classes_of(data),
                codes=coding[:, column],
                number=column + 1,
                count=count,
            )
            jobs[column] = Job(template, data)
        return jobs

    @remembered
    def _verbosity(self) -> Struct:
        return Struct(Verbose=self.options.Verbose)

    @property
    def draws(self) -> Draws:
        kinds = set(map(draws_of, self._learners))
        if "unknown" in kinds or is_random(self.options.Coding):
            return "unknown"
        return "planned" if "planned" in kinds else "nothing"

    def skip(self, data: Dataset) -> None:
        coding = coding_matrix(self.options.Coding, len(classes_of(data)))
        for job in self._jobs(data, coding).values():
            job.skip()

    @property
    def refits_folds(self) -> bool:
        is_quiet = self.draws == "nothing" and not self.options.Verbose
        return is_quiet and any(learner.refits_folds for learner in self._learners)

    def cross_validated(
        self, data: Dataset, partition: cvpartition
    ) -> ClassificationPartitionedModel:
        """Under Leaveout a random coding is drawn once, so that no fold need be kept."""
        template, coding = self, self.options.Coding
        if partition.Type == "leaveout" and is_random(coding):
            template = self.replace(Coding=coding_matrix(coding, len(classes_of(data))))
        return self._partitioned._train(template, data, partition)


def _template(learner: Learner, fits_posterior: bool) -> ClassifierTemplate:
    """Inside ECOC a linear SVM keeps only Beta, unless the user asked for more."""
    template = TEMPLATES[learner].of({}) if isinstance(learner, str) else learner
    if not isinstance(template, SVMTemplate):
        return template
    kind = WithPosterior if fits_posterior else SVMTemplate
    return kind.of({"SaveSupportVectors": False} | template.given)


@fit_function("NumBins", "NumConcurrent")
def fitcecoc(X: Data, Y: Data, *pairs: object, **options: Unpack[FitECOCOptions]) -> Any:
    """Fit a classifier of many classes from binary ones; by default a linear SVM for each pair.

    Each learner standardizes, weights and finds its kernel scale on its own rows.

    Parameters
    ----------
    X : matrix or DataFrame
    Y : vector or str
        The labels; for a table also their column's name, or a formula.

    Returns
    -------
    ClassificationECOC or ClassificationPartitionedECOC
        The latter comes with a cross-validation option.

    Examples
    --------
    >>> iris = ml.prData("iris")
    >>> Mdl = ml.fitcecoc(iris.input.T / 10, iris.output)
    >>> len(Mdl.BinaryLearners), round(Mdl.resubLoss(), 4)
    (3, 0.0067)
    """
    return fit_model(ECOCTemplate, X, Y, options)


@matlab_call(fill_defaults=False)
def templateECOC(*pairs: object, **options: Unpack[ECOCOptions]) -> ECOCTemplate:
    """Keep the options of an ECOC classifier, for a function that fits many.

    Returns
    -------
    template

    Examples
    --------
    >>> t = ml.templateECOC("Coding", "onevsall", "Learners", "knn")
    >>> t.Method, t.options.Coding
    ('ECOC', 'onevsall')
    """
    return ECOCTemplate.of(options)
