"""MATLAB's default random stream: MT19937, with its rules for normals and permutations."""

import contextlib
import contextvars
from collections.abc import Iterator
from typing import Any, NamedTuple

import numpy as np

from mlcompat.compiled.jit import kernel_input
from mlcompat.stats.kernels import fill_normals, ordered_sample, shuffled_sample, ziggurat

_SEED_OF_ZERO = 5489
_NORMALS_AT_ONCE = 2**14
_PACKED_COUNTS = range(2**11, 2**20)


class Position(NamedTuple):
    """A stream's whole state, as a value that compares and pickles."""

    seed: int
    words: bytes


class Stream:
    """A sequence of draws. Indices that it returns count from 0."""

    def __init__(self, seed: int = 0) -> None:
        self._bits = np.random.MT19937(0)
        self._source = np.random.RandomState(self._bits)
        self.reseed(seed)

    def reseed(self, seed: int) -> None:
        self.seed = seed
        self._source.seed(seed or _SEED_OF_ZERO)

    @property
    def state(self) -> np.ndarray:
        """The generator's 624 words, then its position among them."""
        state: Any = self._source.get_state(legacy=False)["state"]
        return np.append(state["key"], state["pos"]).astype(np.uint32)

    @state.setter
    def state(self, words: np.ndarray) -> None:
        self._source.set_state(("MT19937", words[:-1].tolist(), int(words[-1]), 0, 0.0))

    @property
    def position(self) -> Position:
        return Position(self.seed, self.state.tobytes())

    @position.setter
    def position(self, position: Position) -> None:
        self.seed, self.state = position.seed, np.frombuffer(position.words, np.uint32)

    def skip(self, count: int) -> None:
        """Pass over ``count`` uniforms, of two words each."""
        self._bits.random_raw(2 * count, output=False)

    def uniforms(self, count: int) -> np.ndarray:
        return self._source.random_sample(count)

    def normals(self, count: int) -> np.ndarray:
        values = np.empty(count)
        done, unused = 0, np.empty(0, np.uint64)
        while done < count:
            # Each missing value takes at least two more words, so none is drawn in vain.
            fresh = self._bits.random_raw(2 * min(count - done, _NORMALS_AT_ONCE))
            words = np.concatenate((unused, fresh)) if len(unused) else fresh
            done, used = fill_normals(words, ziggurat(), values, done)
            unused = words[used:]
        return values

    def integers(self, below: int, count: int) -> np.ndarray:
        return np.maximum(np.ceil(below * self.uniforms(count)).astype(np.int64) - 1, 0)

    def permutation(self, count: int) -> np.ndarray:
        return _sorting_order(self.uniforms(count))

    def partial_permutation(self, population: int, count: int) -> np.ndarray:
        """Draw without replacement, as ``randperm(n, k)`` does."""
        if count < population <= 4 * count:
            return ordered_sample(population, kernel_input(self.uniforms(2 * count)))
        if 0 < count == population:  # The last member is left over, and takes no draw.
            return shuffled_sample(population, kernel_input(np.append(self.uniforms(count - 1), 0)))
        return shuffled_sample(population, kernel_input(self.uniforms(count)))

    def sample(self, population: int, count: int) -> np.ndarray:
        """Draw without replacement, as ``randsample`` does."""
        if 4 * count > population:
            return self.permutation(population)[:count]
        chosen = np.empty(0, np.int64)
        while len(chosen) < count:
            drawn = np.sort(np.append(chosen, self.integers(population, count - len(chosen))))
            chosen = drawn[np.append(True, drawn[1:] != drawn[:-1])]  # Faster than np.unique.
        return chosen[self.permutation(count)]


def _sorting_order(uniforms: np.ndarray) -> np.ndarray:
    """Do as ``argsort``, but faster: sort integers whose low bits hold the positions."""
    if len(uniforms) in _PACKED_COUNTS:
        bits = (len(uniforms) - 1).bit_length()
        keys = (uniforms * 2.0 ** (63 - bits)).astype(np.int64)
        keys <<= bits
        keys |= np.arange(len(keys))
        keys.sort()
        if (keys[1:] ^ keys[:-1]).min() >> bits:  # No two draws agree in all the bits kept.
            keys &= (1 << bits) - 1
            return keys
    return np.argsort(uniforms)


class DeferredStream:
    """A copy of the stream that is made on first use, since most tasks draw nothing."""

    def __init__(self, start: Position) -> None:
        self._start = start
        self._stream: Stream | None = None
        self._end: Position | None = None

    def get(self) -> Stream:
        if self._stream is None:
            try:
                self._stream = _spare_streams.pop()
            except IndexError:
                self._stream = Stream()
            self._stream.position = self._start
        return self._stream

    def end(self) -> Position | None:
        return self._end if self._stream is None else self._stream.position

    def close(self) -> None:
        if self._stream is not None:
            self._end = self._stream.position
            _spare_streams.append(self._stream)
            self._stream = None


_global = Stream()
_spare_streams: list[Stream] = []  # Making a generator costs as much as a small fit.
_private: contextvars.ContextVar[DeferredStream | None]
_private = contextvars.ContextVar("stream", default=None)


def current_stream() -> Stream:
    """Give the one stream that ``rng`` controls, unless `stream_at` is in force."""
    private = _private.get()
    return _global if private is None else private.get()


@contextlib.contextmanager
def stream_at(start: Position) -> Iterator[DeferredStream]:
    """Draw from ``start`` on, without disturbing other code or threads."""
    token = _private.set(stream := DeferredStream(start))
    try:
        yield stream
    finally:
        _private.reset(token)
        stream.close()
