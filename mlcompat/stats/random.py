"""``rng`` and the functions that draw from the global stream."""

import math
import secrets
from collections.abc import Callable, Mapping
from typing import Any

import numpy as np
from numpy.typing import ArrayLike

from mlcompat.core.errors import NotSupportedError, OptionError
from mlcompat.core.memory import require_memory
from mlcompat.core.rules import COUNT, FLAG, array, choice, integer, list_of
from mlcompat.core.structs import Struct
from mlcompat.core.wording import describe
from mlcompat.data.arrays import as_array, flatten, require_length
from mlcompat.stats.stream import current_stream

_OTHER_GENERATORS = (
    "simdTwister", "combRecursive", "multFibonacci", "philox", "threefry", "pcg", "xoshiro",
    "v4", "v5uniform", "v5normal",
)  # fmt: skip
_GENERATOR = choice("twister", refused=_OTHER_GENERATORS)
_SEED_NUMBER = integer(0, 2**32 - 1)
_SEED = _SEED_NUMBER | choice("default", "shuffle", "twister", refused=_OTHER_GENERATORS)
_STATE = array(
    "625 words, as rng() returns them",
    lambda words: words.size == 625 and words.flat[-1] <= 624 and words.ravel()[:-1].any(),
)
_SIZE = integer(0)
_SIZES = list_of(_SIZE)
_WHOLE = integer(-(2**52), 2**52)
_OLD_SEEDING = ("seed", "state", "twister")


def rng(seed: int | str | Mapping[str, Any] | None = None, generator: str = "twister") -> Struct:
    """Seed, save or restore the random stream.

    Parameters
    ----------
    seed : int, "default", "shuffle" or struct, optional
        A seed from 0 to 2**32 - 1, or settings that ``rng`` returned. Without it nothing changes.
    generator : "twister"
        MATLAB's other generators are refused.

    Returns
    -------
    Struct
        The settings before the call: Type, Seed and State.

    Examples
    --------
    >>> _ = ml.rng(1, "twister")
    >>> saved = ml.rng()
    >>> first = ml.rand()
    >>> _ = ml.rng(saved)
    >>> ml.rand() == first
    True
    """
    _GENERATOR.check("generator", generator)
    before = Struct(Type="twister", Seed=current_stream().seed, State=current_stream().state)
    if isinstance(seed, Mapping):
        _GENERATOR.check("Type", seed.get("Type"))
        state = _STATE.check("State", seed.get("State")).ravel().astype(np.uint32)
        current_stream().seed = _SEED_NUMBER.check("Seed", seed.get("Seed"))
        current_stream().state = state
    elif seed is not None:
        chosen = _SEED.check("seed", seed)
        if isinstance(chosen, str):
            chosen = secrets.randbits(32) if chosen == "shuffle" else 0
        current_stream().reseed(chosen)
    return before


def _filled(draw: Callable[[int], np.ndarray], size: tuple[Any, ...]) -> Any:
    """Draw one number, or an array of MATLAB's size arguments, column by column."""
    if not size:
        return draw(1).item()
    if isinstance(size[0], str) and size[0].lower() in _OLD_SEEDING:
        raise NotSupportedError(
            f"Seeding with {size[0]!r} selects one of MATLAB's old generators, which are not "
            "supported. Call rng(seed) instead, and in MATLAB too if you want the same numbers."
        )
    if isinstance(size[-1], str):
        raise NotSupportedError(f"The class argument {size[-1]!r} is not supported; use astype.")
    if len(size) == 1:
        shape = _SIZES.check("The size", size[0])
    else:
        shape = [_SIZE.check("Each size", length) for length in size]
    hint = ""
    if len(shape) == 1 and not isinstance(size[0], tuple):
        shape, hint = shape * 2, " (one size n means n-by-n; for a vector pass n, 1)"
    count = math.prod(shape)
    require_memory(8 * count, f"An array of shape {tuple(shape)}{hint}")
    return draw(count).reshape(shape, order="F")


def rand(*size: ArrayLike) -> Any:
    """Draw uniform numbers between 0 and 1.

    Parameters
    ----------
    *size : int or sequence of int
        None for one number, ``n`` for an n-by-n matrix, or the length of each axis. A tuple is
        a shape, so ``rand(y.shape)`` is shaped as y even if that is flat.

    Returns
    -------
    float or ndarray

    Examples
    --------
    >>> _ = ml.rng(0)
    >>> ml.rand(2, 2).round(4)
    array([[0.8147, 0.127 ],
           [0.9058, 0.9134]])
    """
    return _filled(current_stream().uniforms, size)


def randn(*size: ArrayLike) -> Any:
    """Draw standard normal numbers.

    Parameters
    ----------
    *size : int or sequence of int
        As for `rand`.

    Returns
    -------
    float or ndarray

    Examples
    --------
    >>> _ = ml.rng(1)
    >>> ml.randn(1, 3).round(4)
    array([[-0.649 ,  1.1812, -0.7585]])
    """
    return _filled(current_stream().normals, size)


def randi(imax: ArrayLike, *size: ArrayLike) -> Any:
    """Draw uniform integers.

    Parameters
    ----------
    imax : int or pair of int
        The range is 1 to ``imax``, or ``[imin, imax]``; both ends are included.
    *size : int or sequence of int
        As for `rand`.

    Returns
    -------
    int or ndarray

    Examples
    --------
    >>> _ = ml.rng(0)
    >>> ml.randi(10, 1, 5)
    array([[ 9, 10,  2, 10,  7]])
    """
    bounds = list_of(_WHOLE).check("imax", imax)
    low, high = [1, *bounds][-2:]
    if len(bounds) > 2 or low > high:
        raise OptionError(
            f"imax must be at least 1, or a range [imin, imax]; got {describe(imax)}."
        )
    return _filled(lambda count: low + current_stream().integers(high - low + 1, count), size)


def randperm(n: int, k: int | None = None) -> np.ndarray:
    """Put the integers 1 to n in random order.

    Parameters
    ----------
    n : int
    k : int, optional
        Draw only this many of them.

    Returns
    -------
    ndarray

    Examples
    --------
    >>> _ = ml.rng(0)
    >>> ml.randperm(6)
    array([6, 3, 5, 1, 2, 4])
    """
    n = _SIZE.check("n", n)
    count = n if k is None else integer(0, n).check("k", k)
    require_memory((24 if k is None else 64) * count, f"A permutation of {count} numbers")
    if k is None:
        return current_stream().permutation(n) + 1
    return current_stream().partial_permutation(n, count) + 1


def randsample(
    population: ArrayLike, k: int, replacement: bool = False, w: ArrayLike | None = None
) -> np.ndarray:
    """Draw a random sample.

    Parameters
    ----------
    population : int, vector or str
        The values to draw from; ``n`` stands for 1 to n, and text for its letters.
    k : int
        The size of the sample.
    replacement : bool, default False
        Whether a value may be drawn again.
    w : vector, optional
        A weight for each value; needs ``replacement``.

    Returns
    -------
    ndarray

    Examples
    --------
    >>> _ = ml.rng(0)
    >>> ml.randsample(150, 10)
    array([123,  15, 136,  83, 144,  95, 138,  42, 145,  20])
    """
    members = list(population) if isinstance(population, str) else population
    values = flatten(as_array(members, "population"), "population")
    is_count = len(values) == 1 and values.dtype.kind in "iuf"
    n = COUNT.check("The size of the population", values[0] if is_count else len(values))
    replacement = FLAG.check("replacement", replacement)
    k = (_SIZE if replacement else integer(0, n)).check("k", k)
    require_memory(24 * k, f"A sample of {k} values")
    if w is None:
        drawn = current_stream().integers(n, k) if replacement else current_stream().sample(n, k)
    elif replacement:
        rule = array("weights >= 0, not all 0", lambda x: (x >= 0) & x.any())
        edges = np.cumsum(flatten(rule.check("w", w), "w"))
        require_length(edges, n, "w", per="member of the population")
        drawn = np.searchsorted(edges / edges[-1], current_stream().uniforms(k), side="right")
    else:
        raise OptionError("The weights w need replacement=True.")
    return drawn + 1 if is_count else values[drawn]
