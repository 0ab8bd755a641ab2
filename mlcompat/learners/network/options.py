"""The options of a network, whatever it predicts."""

from collections.abc import Collection, Sequence
from typing import Annotated, TypedDict

from numpy.typing import ArrayLike

from mlcompat.core.options import Option
from mlcompat.core.rules import (
    COUNT,
    FLAG,
    NONNEGATIVE,
    VERBOSITY,
    choice,
    instance,
    list_of,
    number,
)
from mlcompat.engines.network.kernels import ACTIVATIONS
from mlcompat.models.scaling import StandardizeOption
from mlcompat.solvers.quasi_newton import AUTO_OR_POSITIVE

VALIDATION = instance(Collection, "a table, (X, Y) or (X, Y, weights)")
_PATIENCE = number("a number >= 0, or inf", lambda x: x >= 0)


class SolverOptions(TypedDict, total=False):
    """The linear model takes these too."""

    IterationLimit: Annotated[int, Option(1000, COUNT, "Stop after this many iterations.")]
    GradientTolerance: Annotated[
        float, Option(1e-6, NONNEGATIVE, "Stop at a gradient this small; relative for networks.")
    ]
    Verbose: Annotated[int, Option(0, VERBOSITY, "Print the training log.")]


class NetworkOptions(StandardizeOption, SolverOptions, total=False):
    LayerSizes: Annotated[
        ArrayLike, Option(10, list_of(COUNT), "The hidden layers have this many units each.")
    ]
    Activations: Annotated[
        str | Sequence[str],
        Option(
            "relu", list_of(choice(*ACTIVATIONS)), "Give one for all hidden layers, or one each."
        ),
    ]
    LayerWeightsInitializer: Annotated[
        str, Option("glorot", choice("glorot", "he"), "The first weights are drawn by this rule.")
    ]
    LayerBiasesInitializer: Annotated[
        str, Option("zeros", choice("zeros", "ones"), "The biases start at these values.")
    ]
    Lambda: Annotated[
        float, Option(0.0, NONNEGATIVE, "Penalize the squares of the weights and biases.")
    ]
    LossTolerance: Annotated[float, Option(1e-6, NONNEGATIVE, "Stop at an objective below this.")]
    StepTolerance: Annotated[float, Option(1e-6, NONNEGATIVE, "Stop at a step this short.")]
    InitialStepSize: Annotated[
        float | str | None,
        Option(None, AUTO_OR_POSITIVE, "The first trial step has this max-norm."),
    ]
    ValidationData: Annotated[
        Collection[object] | None,
        Option(None, VALIDATION, "Stop early when the loss on these rows no longer falls."),
    ]
    ValidationFrequency: Annotated[int, Option(1, COUNT, "Validate once in this many iterations.")]
    ValidationPatience: Annotated[
        float, Option(6, _PATIENCE, "Stop after this many validations without a new minimum.")
    ]
    VerboseFrequency: Annotated[
        int, Option(1, COUNT, "The log and the history get a row once in this many iterations.")
    ]
    StoreHistory: Annotated[
        bool | str, Option(False, FLAG, "Keep TrainingHistory, as Verbose also does.")
    ]
