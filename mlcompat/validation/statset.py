"""``statset``: the struct that ``sequentialfs`` and ``crossval`` take as Options."""

from collections.abc import Mapping
from typing import Annotated, Any, TypedDict, Unpack

from mlcompat.core.objects import Struct
from mlcompat.core.options import Option, defaults, matlab_call
from mlcompat.core.rules import FLAG, NONNEGATIVE, choice, instance, is_empty

STATSET = instance(Mapping, "a struct from statset")
_BASE = STATSET | choice("sequentialfs", "crossval")


class StatOptions(TypedDict, total=False):
    Display: Annotated[str, Option("off", choice("off", "final", "iter"), "What to print.")]
    TolFun: Annotated[
        float | None,
        Option(None, NONNEGATIVE, "The change that ends a search; 1e-6 forward, 0 backward."),
    ]
    TolTypeFun: Annotated[
        str, Option("rel", choice("rel", "abs"), "Whether TolFun is relative or absolute.")
    ]
    UseParallel: Annotated[
        bool | str, Option(False, FLAG, "Call your function on all cores, or through parpool.")
    ]


@matlab_call(refuses=("MaxIter", "TolX", "Streams", "UseSubstreams"), fill_defaults=False)
def statset(
    old: Mapping[str, Any] | str | None = None, *pairs: Any, **options: Unpack[StatOptions]
) -> Struct:
    """Make a struct of options.

    By default Display is "off", TolTypeFun is "rel" and UseParallel is False.

    Parameters
    ----------
    old : struct or str, optional
        Options to start from, or the name of the function that they are for.

    Returns
    -------
    Struct

    Examples
    --------
    >>> ml.statset("Display", "iter").Display
    'iter'
    """
    base = defaults(StatOptions)
    if old is not None and isinstance(old := _BASE.check("old", old), Mapping):
        base = statset(**{str(name): old[name] for name in old if not is_empty(old[name])})
    return Struct({**base, **options})
