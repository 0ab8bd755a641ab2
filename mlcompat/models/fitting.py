"""The one body of every fit function, and the one way to fit many models."""

import functools
from collections.abc import Callable, Mapping, Sequence
from typing import Annotated, Any, NamedTuple, TypeVar

from mlcompat.core.notices import warnings_once
from mlcompat.core.options import Function, Option, defaults, matlab_call
from mlcompat.core.rules import FLAG, choice
from mlcompat.core.structs import Struct
from mlcompat.data.arguments import DataOptions
from mlcompat.data.arrays import Data
from mlcompat.data.dataset import Dataset
from mlcompat.models.template import Template
from mlcompat.partitions.cvpartition import cvpartition
from mlcompat.partitions.splits import CrossvalOptions, Split, partition_for, requested_split
from mlcompat.tasks.runner import run_tasks

Result = TypeVar("Result")

_NO_SEARCH = choice("none", refused=("auto", "all"))._replace(
    allowed="'none', as the hyperparameter search is not supported"
)


class FitOptions(DataOptions, CrossvalOptions, total=False):
    CrossVal: Annotated[bool | str, Option(False, FLAG, "Cross-validate in 10 folds.")]
    OptimizeHyperparameters: Annotated[str, Option("none", _NO_SEARCH, "This must stay 'none'.")]


_FIT_DEFAULTS = defaults(FitOptions)


def fit_function(*refuses: str) -> Callable[[Function], Function]:
    """Give MATLAB's calling rules to a function that hands its options on to `fit_model`."""
    return matlab_call(("HyperparameterOptimizationOptions", *refuses), fill_defaults=False)


def fit_model(kind: type[Template], X: Data, Y: Data, given: Mapping[str, object]) -> Any:
    """Read a fit function's call, and give the full model or the cross-validated one."""
    template = kind.of(given)
    options = Struct(_FIT_DEFAULTS | {k: v for k, v in given.items() if v is not None})
    with warnings_once():
        data = template.weighted(template.read(X, Y, options))
        if requested_split(options) or options.CrossVal:
            return template.cross_validated(data, draw_partition(data, options))
        return template.fit(data)


def draw_partition(data: Dataset, options: Mapping[str, object]) -> cvpartition:
    """Give the partition that the options ask for; one of classes is stratified."""
    return partition_for(
        options, len(data) if data.classes is None else data.classes.strata(data.y)
    )


class Job(NamedTuple):
    """One model to fit: on the training rows of ``split``, or on all of ``data``."""

    template: Template
    data: Dataset
    split: Split | None = None

    def training_data(self) -> Dataset:
        rows = self.data if self.split is None else self.data.take(self.split.train)
        return self.template.weighted(rows)

    def fit(self) -> Any:
        return self.template.fit(self.training_data())

    def skip(self) -> None:
        self.template.skip(self.training_data())


def compacted(job: Job) -> Any:
    return job.fit().compact()


def fit_many(title: str, jobs: Sequence[Job], work: Callable[[Job], Result]) -> list[Result]:
    """Compute ``[work(job) for job in jobs]``, side by side where the random stream allows.

    This serves folds, the binary problems of ECOC and the candidates of a search. ``work`` fits
    its job and gives what is to be kept of the model; under `parpool` it must pickle.
    """
    tasks = [functools.partial(work, job) for job in jobs]
    verbose = any(job.template.options.get("Verbose") for job in jobs)
    draws = {job.template.draws for job in jobs}
    skips = [job.skip for job in jobs] if "planned" in draws else None
    with warnings_once():
        return run_tasks(title, tasks, skips, in_order="unknown" in draws, verbose=verbose)
