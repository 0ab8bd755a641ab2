"""A cell array of models that would cost too much to keep."""

from collections.abc import Callable, Sequence
from typing import TypeVar, overload

Cell = TypeVar("Cell")


class MadeOnDemand(Sequence[Cell]):
    """A column of cells, each made when it is asked for."""

    def __init__(self, count: int, make: Callable[[int], Cell]) -> None:
        self._indices, self._make = range(count), make

    def __len__(self) -> int:
        return len(self._indices)

    @overload
    def __getitem__(self, index: int) -> Cell: ...
    @overload
    def __getitem__(self, index: slice) -> list[Cell]: ...
    def __getitem__(self, index: int | slice) -> Cell | list[Cell]:
        if isinstance(index, slice):
            return list(map(self._make, self._indices[index]))
        return self._make(self._indices[index])

    def __repr__(self) -> str:
        return f"{{{len(self)}×1 cell}}"
