"""The loops behind ``randn`` and ``randperm(n, k)``."""

import functools
import math

import numpy as np

from mlcompat.compiled.jit import inlined, kernel, kernel_input

_LAYERS = 256
_TAIL = 3.6541528853610088


@functools.cache
def ziggurat() -> np.ndarray:
    """Tabulate the edges of layers of equal area under exp(-x²/2), and the curve's heights.

    This is the ziggurat of Marsaglia and Tsang (2000).
    """

    def height(x: float) -> float:
        return math.exp(-0.5 * x * x)

    area = _TAIL * height(_TAIL) + math.sqrt(math.pi / 2) * math.erfc(_TAIL / math.sqrt(2))
    edges = [area / height(_TAIL), _TAIL]
    while len(edges) < _LAYERS:
        edges.append(math.sqrt(-2 * math.log(area / edges[-1] + height(edges[-1]))))
    edges = [0.0, *reversed(edges)]
    return kernel_input([edges, [height(x) for x in edges]])


@inlined
def _uniform(words: np.ndarray, at: int) -> float:
    return ((words[at] >> 5) * 2.0**26 + (words[at + 1] >> 6)) * 2.0**-53


@kernel
def fill_normals(
    words: np.ndarray, table: np.ndarray, values: np.ndarray, done: int
) -> tuple[int, int]:
    """Fill ``values[done:]`` while the raw words last; count the values done and the words used."""
    used, words = 0, words.view(np.int64)
    while done < len(values) and used + 2 <= len(words):
        layer = np.int64(words[used + 1] >> 24) + 1
        bits = (words[used] >> 3) * 2.0**24 + (words[used + 1] & 0xFFFFFF)
        value = (bits * 2.0**-52 - 1) * table[0, layer]
        at = used + 2
        accepted = abs(value) <= table[0, layer - 1]
        if not accepted and layer < _LAYERS:
            if at + 2 > len(words):
                break
            low, high = table[1, layer], table[1, layer - 1]
            accepted = low + _uniform(words, at) * (high - low) < math.exp(-0.5 * value * value)
            at += 2
        while not accepted and layer == _LAYERS:
            if at + 4 > len(words):
                return done, used
            beyond = math.log(_uniform(words, at)) / _TAIL
            accepted = -2 * math.log(_uniform(words, at + 2)) > beyond * beyond
            value = math.copysign(_TAIL - beyond, value)
            at += 4
        used = at
        if accepted:
            values[done] = value
            done += 1
    return done, used


@kernel
def ordered_sample(population: int, uniforms: np.ndarray) -> np.ndarray:
    """Choose members in increasing order (method A of Vitter, 1984), and shuffle on arrival."""
    count = len(uniforms) // 2
    members = np.empty(count, np.int64)
    candidate = 0
    for arrival in range(count):
        wanted = count - arrival
        chance = wanted / (population - candidate)
        while chance < uniforms[2 * arrival] and population - candidate > wanted:
            candidate += 1
            chance += (1 - chance) * wanted / (population - candidate)
        slot = int(uniforms[2 * arrival + 1] * (arrival + 1))
        members[arrival] = members[slot]
        members[slot] = candidate
        candidate += 1
    return members


@kernel
def shuffled_sample(population: int, uniforms: np.ndarray) -> np.ndarray:
    """Take the first steps of a shuffle (Durstenfeld, 1964), storing only the entries that move."""
    members = np.empty(len(uniforms), np.int64)
    moved = {population: population}  # An entry that is never read tells numba the types.
    for step in range(len(uniforms)):
        last = population - step - 1
        place = int(uniforms[step] * (last + 1))
        members[step] = moved.setdefault(place, place)
        moved[place] = moved[last] if last in moved else last  # noqa: SIM401 (get may give None)
    return members
