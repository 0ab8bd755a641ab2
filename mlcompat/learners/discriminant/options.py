"""The options of a discriminant, and the errors of one that cannot be fitted."""

import contextlib
from collections.abc import Iterator, Mapping
from typing import Annotated, Any, TypedDict

from mlcompat.core.errors import DataError, OptionError
from mlcompat.core.options import Option
from mlcompat.core.rules import FLAG, NONNEGATIVE, PROBABILITY, choice
from mlcompat.data.classes import Classes
from mlcompat.engines.gaussian.discriminant import Form, Singular
from mlcompat.models.classification.options import ClassifierOptions

DISCRIM_TYPE = choice(
    "linear", "quadratic", "diagLinear", "diagQuadratic", "pseudoLinear", "pseudoQuadratic"
)


class DiscriminantOptions(TypedDict, total=False):
    DiscrimType: Annotated[
        str,
        Option("linear", DISCRIM_TYPE, "The linear types give all classes the same covariance."),
    ]
    Gamma: Annotated[
        float, Option(0.0, PROBABILITY, "Shrink the correlations by this share; 1 removes them.")
    ]
    Delta: Annotated[
        float, Option(0.0, NONNEGATIVE, "Drop the standardized linear coefficients below this.")
    ]
    FillCoeffs: Annotated[
        bool | str, Option(True, FLAG, "Provide Coeffs; off by default when cross-validating.")
    ]
    SaveMemory: Annotated[bool | str, Option(False, FLAG, "This has no effect.")]


class FitDiscriminantOptions(DiscriminantOptions, ClassifierOptions, total=False):
    pass


def form_of(options: Mapping[str, Any]) -> Form:
    """Combine DiscrimType, Gamma and Delta. A Gamma above 0 decides the type within its family."""
    kind, gamma, delta = options["DiscrimType"], options["Gamma"], options["Delta"]
    is_linear = kind.lower().endswith("linear")
    if not is_linear and 0 < gamma < 1:
        raise OptionError(f"Gamma must be 0 or 1 for DiscrimType={kind!r}; got {gamma:g}.")
    if not is_linear and delta:
        raise OptionError(f"Delta must be 0 for DiscrimType={kind!r}; got {delta:g}.")
    shrinkage = gamma or float(kind.startswith("diag"))
    return Form(is_linear, shrinkage, delta, kind.startswith("pseudo") and not gamma)


def type_of(form: Form) -> str:
    family = "Linear" if form.is_linear else "Quadratic"
    prefix = "diag" if form.shrinkage == 1 else "pseudo" if form.is_pseudo else ""
    return prefix + family if prefix else family.lower()


@contextlib.contextmanager
def naming_singularities(classes: Classes, names: list[str], rows: str = "") -> Iterator[None]:
    """Turn the engine's `Singular` into an error in the user's terms; ``rows`` says where."""
    try:
        yield
    except Singular as singular:
        if singular.code is None:
            matrix, scope, family = "The pooled covariance", "each class", "Linear"
        else:
            matrix = f"The covariance of class {classes.name(singular.code)}"
            scope, family = "that class", "Quadratic"
        cause = (
            f"has zero variance within {scope}"
            if singular.is_constant
            else f"is a linear combination of other columns within {scope}, "
            "as one always is where the rows are too few"
        )
        raise DataError(
            f"{matrix} is singular{rows}: column {names[singular.column]!r} {cause}. Remove it, "
            f"or use fitcdiscr with DiscrimType='pseudo{family}' or 'diag{family}'."
        ) from None
