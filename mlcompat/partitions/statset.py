"""``statset``: the struct that ``sequentialfs`` and ``crossval`` take as Options."""

from collections.abc import Callable, Mapping
from typing import Annotated, Any, NoReturn, TypeAlias, TypedDict, Unpack

from numpy.typing import ArrayLike

from mlcompat.core.errors import OptionError
from mlcompat.core.options import Option, defaults, matlab_call
from mlcompat.core.rules import (
    FLAG,
    FUNCTION,
    NONNEGATIVE,
    POSITIVE,
    TEXT,
    Rule,
    array,
    choice,
    instance,
    is_empty,
    list_of,
    matching,
    number,
)
from mlcompat.core.structs import Struct
from mlcompat.core.wording import suggestion


def _no_stream(value: object) -> NoReturn:
    raise ValueError


STATSET = instance(Mapping, "a struct from statset")
_DEFAULTS_OF: dict[str, dict[str, Any]] = {
    "sequentialfs": {"Display": "off", "TolTypeFun": "rel", "UseParallel": False},
    "crossval": {"UseParallel": False},
}
_DISPLAY = choice("off", "final", "iter", "notify")
_TOLERANCE_TYPE = choice("rel", "abs")
_LIMIT = number("a number > 0", lambda x: x > 0)
_STEPS = array("one or more numbers > 0", lambda x: x > 0)
_PARALLEL = FLAG | Rule(
    "'always' or 'never'", lambda value: choice("always", "never").convert(value) == "always"
)
_NO_STREAM = Rule("empty, as everything draws from the stream of rng", _no_stream)

_Flag: TypeAlias = bool | str | None
_Function: TypeAlias = Callable[..., Any] | str | None


class ParallelOption(TypedDict, total=False):
    Options: Annotated[
        Mapping[str, object] | None,
        Option(None, STATSET, "This changes nothing, as all cores are used anyway."),
    ]


class StatOptions(TypedDict, total=False):
    Display: Annotated[str | None, Option(None, _DISPLAY, "Print this much; nothing if unset.")]
    MaxFunEvals: Annotated[float | None, Option(None, _LIMIT, "Limit the evaluations.")]
    MaxIter: Annotated[float | None, Option(None, _LIMIT, "Limit the iterations.")]
    TolBnd: Annotated[float | None, Option(None, NONNEGATIVE, "Set the tolerance on bounds.")]
    TolFun: Annotated[
        float | None,
        Option(None, NONNEGATIVE, "End a search at this change: 1e-6 forward, 0 backward."),
    ]
    TolTypeFun: Annotated[
        str | None, Option(None, _TOLERANCE_TYPE, "TolFun is relative, unless this is 'abs'.")
    ]
    TolX: Annotated[float | None, Option(None, NONNEGATIVE, "Set the tolerance on parameters.")]
    TolTypeX: Annotated[
        str | None, Option(None, _TOLERANCE_TYPE, "Make TolX relative or absolute.")
    ]
    GradObj: Annotated[_Flag, Option(None, FLAG, "The objective also gives its gradient.")]
    Jacobian: Annotated[_Flag, Option(None, FLAG, "The model also gives its Jacobian.")]
    DerivStep: Annotated[
        ArrayLike | None, Option(None, _STEPS, "Take finite differences with these steps.")
    ]
    FunValCheck: Annotated[_Flag, Option(None, FLAG, "Check the objective for NaN and Inf.")]
    Robust: Annotated[_Flag, Option(None, FLAG, "Fit robustly.")]
    RobustWgtFun: Annotated[
        _Function, Option(None, TEXT | FUNCTION, "Weight a robust fit by this function.")
    ]
    WgtFun: Annotated[
        _Function, Option(None, TEXT | FUNCTION, "This is the older name of RobustWgtFun.")
    ]
    Tune: Annotated[float | None, Option(None, POSITIVE, "Tune a robust fit by this constant.")]
    UseParallel: Annotated[
        _Flag, Option(None, _PARALLEL, "Call your function on all cores, or through parpool.")
    ]
    UseSubstreams: Annotated[_Flag, Option(None, FLAG, "Make parallel draws repeatable.")]
    Streams: Annotated[None, Option(None, _NO_STREAM, "Other random streams are not supported.")]
    OutputFcn: Annotated[
        _Function, Option(None, FUNCTION | list_of(FUNCTION), "Call this after each iteration.")
    ]


@matlab_call(fill_defaults=False, has_defaults=False)
def statset(
    old: Mapping[str, Any] | str | None = None,
    new: Mapping[str, Any] | None = None,
    *pairs: Any,
    **options: Unpack[StatOptions],
) -> Struct:
    """Make a struct of options. A field that is not set is None.

    As in MATLAB, a function reads only the fields that apply to it: `sequentialfs` reads Display,
    TolFun, TolTypeFun and UseParallel, and `crossval` reads UseParallel.

    Parameters
    ----------
    old : struct or str, optional
        Options to start from, or the name of the function whose defaults to start from.
    new : struct, optional
        Its fields that are set replace those of ``old``.

    Returns
    -------
    Struct

    Examples
    --------
    >>> merged = ml.statset(ml.statset("Display", "iter"), ml.statset("TolFun", 0.01))
    >>> merged.Display, merged.TolFun
    ('iter', 0.01)
    """
    start = _defaults_of(old) if isinstance(old, str) else _set_fields("old", old)
    return Struct({**defaults(StatOptions), **start, **_set_fields("new", new), **options})


def _defaults_of(function: str) -> dict[str, Any]:
    if names := matching(function, _DEFAULTS_OF):
        return _DEFAULTS_OF[names[0]]
    if function in defaults(StatOptions):
        raise OptionError(f"statset got the name {function} without a value.")
    hint = suggestion(function, [*_DEFAULTS_OF, *defaults(StatOptions)])
    raise OptionError(f"statset has no option or function {function!r}. {hint}")


def _set_fields(name: str, struct: Mapping[str, Any] | None) -> dict[str, Any]:
    """Check the fields of a struct that are not empty, and give them under their full names."""
    if struct is None or is_empty(struct):
        return {}
    fields = dict(STATSET.check(name, struct))
    checked = statset(**{str(key): value for key, value in fields.items() if not is_empty(value)})
    return {key: value for key, value in checked.items() if value is not None}
