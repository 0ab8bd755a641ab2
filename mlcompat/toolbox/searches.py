"""``inputSelectSequential`` and ``inputSelectExhaustive``."""

import math
import time
from collections.abc import Callable, Iterable, Iterator, Mapping, Sequence
from typing import TYPE_CHECKING, Annotated, Any, NamedTuple, TypedDict, Unpack

import numpy as np

from mlcompat.core.console import printable
from mlcompat.core.errors import DataError, SizeError
from mlcompat.core.notices import warn
from mlcompat.core.options import Option, matlab_call, search_outputs
from mlcompat.core.pool import run_blocks
from mlcompat.core.progress import progress
from mlcompat.core.rules import FLAG, VERBOSITY, is_empty, number
from mlcompat.data.arrays import require_length
from mlcompat.toolbox.catalogue import NameOrEstimator, engine_for
from mlcompat.toolbox.classifiers.base import SingularError
from mlcompat.toolbox.design_sets import DesignSet, input_names, read_samples
from mlcompat.toolbox.search_result import InputSelection

if TYPE_CHECKING:
    from matplotlib.axes import Axes

MOST_MODELS = 2**20
_BATCH = 64
_MOST_NOTES = 3
_INPUT_COUNT = number("a number >= 1, or inf", lambda x: x >= 1)

Subset = tuple[int, ...]


class _Model(NamedTuple):
    number: int  # The empty subset has the number -1.
    inputs: Subset


def _say(text: str) -> None:
    print(printable(text))


class VerboseOption(TypedDict, total=False):
    Verbose: Annotated[int, Option(1, VERBOSITY, "Print nothing if this is 0.")]


class _InputSearch:
    """The record and the console text of one search. Inputs count from 0 in here."""

    def __init__(
        self,
        DS: DesignSet,
        inputNum: float | None,
        classifier: NameOrEstimator,
        param: object,
        plotOpt: object,
        verbose: int,
    ) -> None:
        self.began = time.perf_counter()
        self.notes: set[str] = set()
        self.samples = read_samples(DS)._replace(warn=self.notes.add)
        self.width = len(self.samples.X)
        if names := input_names(DS):
            require_length(names, self.width, "DS.inputName", per="row of DS.input")
        asked = self.width if is_empty(inputNum) else _INPUT_COUNT.check("inputNum", inputNum)
        self.asked, self.size = min(asked, self.width), int(min(asked, self.width))
        if is_empty(classifier) or (isinstance(classifier, str) and not classifier):
            # The toolbox defaults to knnc, but treats an empty name as qc.
            classifier = "knnc" if classifier is None else "qc"
        self.engine = engine_for(classifier, param, "param")
        self.name = classifier if isinstance(classifier, str) else self.engine.name
        self.is_drawn = FLAG.check("plotOpt", plotOpt)
        self.verbose, self.lists_models = verbose, verbose > 0 and self.is_drawn
        self.rates: list[float] = []
        self.parents: list[int] = []
        self.added: list[int] = []
        self.first_unrated: Subset = ()

    def run(self, total: int, steps: Callable[["_InputSearch"], Iterator[int]]) -> None:
        if total > MOST_MODELS:
            count = f"{total:,} ({total})" if total < 1e30 else f"about 1e{math.log10(total):.0f}"
            raise SizeError(
                f"This search has {count} models; the limit is {MOST_MODELS:,}. Lower inputNum."
            )
        self.total = total
        if self.lists_models:
            _say(
                f"\nConstruct {total} {self.name} models, each with up to {self.asked:g} inputs "
                f"selected from {self.width} candidates..."
            )
        with progress("Models", total, shown=not self.lists_models) as advance:
            for done in steps(self):
                advance(done)
                # If each input is singular by itself, so is every larger subset.
                if len(self.rates) == self.width and np.isnan(self.rates).all():
                    raise DataError(f"No model of this search has a rate. {self.why_unrated()}")

    def score(self, kept: Subset, candidates: Sequence[int]) -> np.ndarray:
        return self.engine.hits(self.samples, kept, candidates) / len(self.samples.codes)

    def record(self, parent: int, subset: Subset, rate: float, word: str, decimals: int) -> None:
        self.rates.append(rate)
        self.parents.append(parent)
        self.added.append(subset[-1] + 1)
        if math.isnan(rate):
            self.first_unrated = self.first_unrated or subset
        if self.lists_models:
            rated = f"Recog. rate = {100 * rate:.{decimals}f}%"
            _say(
                f"{word} {len(self.rates)}/{self.total}: selected={{{self.spelled(subset)}}} "
                f"=> {'no rate (singular covariance)' if math.isnan(rate) else rated}"
            )

    def why_unrated(self) -> str:
        """Fit the first model without a rate again, for the cause that it gives."""
        explanation = f"The first is {{{self.spelled(self.first_unrated).strip()}}}."
        try:
            self.engine.leave_one_out(self.samples.features(self.first_unrated))
        except SingularError as error:
            explanation += f" {error}"
        return explanation

    def warn_once(self) -> None:
        """Put into one warning the models without a rate, and what the fits had to say."""
        sentences = sorted(self.notes)[:_MOST_NOTES]
        if len(self.notes) > _MOST_NOTES:
            sentences.append(f"There are {len(self.notes) - _MOST_NOTES} more such cases.")
        if self.first_unrated:
            count = f"{np.isnan(self.rates).sum()} of {self.total} models"
            summary = f"A singular covariance leaves {count} with NaN for a rate."
            sentences = [summary, self.why_unrated(), *sentences]
        if sentences:
            warn(" ".join(sentences))

    def spelled(self, subset: Iterable[int]) -> str:
        return ", ".join(self.samples.names[index] for index in subset)

    def finish(self, function: str, maximal: str, ax: "Axes | None") -> InputSelection:
        result = InputSelection(
            callingFunction=function,
            classifier=self.name,
            inputName=list(self.samples.names),
            allRecogRate=np.array(self.rates),
            elapsedTime=time.perf_counter() - self.began,
            parents=np.array(self.parents),
            added=np.array(self.added),
        )
        if self.verbose:
            best = result.bestSelectedInput - 1
            _say(
                f"\nOverall {maximal} recognition rate = {100 * result.bestRecogRate:.1f}%.\n"
                f"Selected {len(best)} inputs (out of {self.width}): {self.spelled(best)}"
            )
        self.warn_once()
        if self.is_drawn or ax:
            result.plot(ax)
        return result


def _sequential_steps(search: _InputSearch) -> Iterator[int]:
    kept: Subset = ()
    parent, unused = -1, list(range(search.width))
    for step in range(1, search.size + 1):
        if search.lists_models:
            _say(f"\nSelecting input {step}:")
        first, is_singular = len(search.rates), bool(kept) and math.isnan(search.rates[parent])
        rates = np.full(len(unused), np.nan) if is_singular else search.score(kept, unused)
        for candidate, rate in zip(unused, rates, strict=True):
            search.record(parent, (*kept, candidate), rate, "Model", 1)
        best = int(np.nan_to_num(rates, nan=-1).argmax())
        kept, parent = (*kept, unused.pop(best)), first + best
        if search.verbose and not math.isnan(rates[best]):
            _say(f"Currently selected inputs: {search.spelled(kept)}")
        yield len(rates)


def _exhaustive_steps(search: _InputSearch) -> Iterator[int]:
    """Extend each subset of one size by each later input, which gives lexicographic order."""

    def later(kept: Subset) -> range:
        return range(kept[-1] + 1 if kept else 0, search.width)

    def score(model: _Model) -> np.ndarray:
        return search.score(model.inputs, later(model.inputs))

    level = [_Model(-1, ())]
    is_threaded = search.engine.gains_from_threads(search.samples)
    for _ in range(search.size):
        shorter, level = [model for model in level if later(model.inputs)], []
        for start in range(0, len(shorter), _BATCH):
            batch = shorter[start : start + _BATCH]
            scores = run_blocks(score, batch) if is_threaded else map(score, batch)
            for (parent, kept), rates in zip(batch, scores, strict=True):
                for candidate, rate in zip(later(kept), rates, strict=True):
                    level.append(_Model(len(search.rates), (*kept, candidate)))
                    search.record(parent, level[-1].inputs, rate, "modelIndex", 6)
                yield len(rates)


@matlab_call()
def inputSelectSequential(
    DS: DesignSet,
    inputNum: float | None = None,
    classifier: NameOrEstimator = "knnc",
    param: Mapping[str, Any] | None = None,
    plotOpt: bool | int = 1,
    *pairs: object,
    nargout: int | None = None,
    ax: "Axes | None" = None,
    **options: Unpack[VerboseOption],
) -> Any:
    """Select inputs one at a time, by their leave-one-out recognition rate.

    Each step keeps the first best candidate. The result is the first best of all models.
    A model with a singular covariance has NaN for a rate, and is never the best.

    Parameters
    ----------
    DS : struct or dict
        The design set, as from `prData` or `designSet`.
    inputNum : int, optional
        The number of steps; by default all inputs.
    classifier : str or estimator, default "knnc"
        "knnc", "svmc", "qc", "nbc", "gmmc", "lsec", or an object with ``fit`` and ``predict``.
    param : struct or dict, optional
        The classifier's options.
    plotOpt : bool, default True
        List every model, and draw the curve, on ``ax`` if given.
    nargout : 1 to 5, optional
        Return plain outputs in place of the result.

    Returns
    -------
    InputSelection

    Examples
    --------
    >>> best, rate, *_ = ml.inputSelectSequential(ml.prData("iris"), plotOpt=0, Verbose=0)
    >>> best, rate
    (array([3, 4, 1, 2]), 0.96)
    """
    search = _InputSearch(DS, inputNum, classifier, param, plotOpt, options["Verbose"])
    search.run(sum(search.width - step for step in range(search.size)), _sequential_steps)
    return search_outputs(nargout, search.finish("inputSelectSequential", "maximal", ax))


@matlab_call()
def inputSelectExhaustive(
    DS: DesignSet,
    inputNum: float | None = None,
    classifier: NameOrEstimator = "knnc",
    param: Mapping[str, Any] | None = None,
    plotOpt: bool | int = 1,
    *pairs: object,
    nargout: int | None = None,
    ax: "Axes | None" = None,
    **options: Unpack[VerboseOption],
) -> Any:
    """Try every subset of inputs, the smaller first. More than 2**20 models are refused.

    Parameters
    ----------
    DS : struct or dict
    inputNum : int, optional
        The size of the largest subset; by default all inputs.
    classifier, param, plotOpt, nargout, ax
        As for `inputSelectSequential`.

    Returns
    -------
    InputSelection

    Examples
    --------
    >>> ml.inputSelectExhaustive(ml.prData("iris"), 2, plotOpt=0, Verbose=0).names
    ['petal length', 'petal width']
    """
    search = _InputSearch(DS, inputNum, classifier, param, plotOpt, options["Verbose"])
    total, subsets = 0, 1
    for size in range(search.size):
        subsets = subsets * (search.width - size) // (size + 1)
        total += subsets
    search.run(total, _exhaustive_steps)
    return search_outputs(nargout, search.finish("inputSelectExhaustive", "max", ax))
