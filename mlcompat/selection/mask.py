"""A search's result that stands in for its first output, a logical mask."""

import sys
from collections.abc import Iterator
from typing import Any, NoReturn

import numpy as np
from numpy.lib.mixins import NDArrayOperatorsMixin

from mlcompat.core.errors import OptionError
from mlcompat.core.objects import Unpackable
from mlcompat.core.unpacking import is_unpacking
from mlcompat.data.arrays import is_series, is_table


class MaskResult(Unpackable, NDArrayOperatorsMixin):
    """Unpacks into all outputs, and is otherwise the mask ``tf``, as one output is in MATLAB."""

    tf: np.ndarray

    def __array__(self, dtype: Any = None, copy: bool | None = None) -> np.ndarray:
        return np.array(self.tf, dtype)

    def __array_ufunc__(self, ufunc: np.ufunc, method: str, *inputs: Any, **options: Any) -> Any:
        if any(isinstance(each, MaskResult) for each in options.get("out", ())):
            self._refuse()
        if isinstance(options.get("where"), MaskResult):
            options["where"] = options["where"].tf
        plain = (each.tf if isinstance(each, MaskResult) else each for each in inputs)
        return getattr(ufunc, method)(*plain, **options)

    def __len__(self) -> int:
        return len(self.tf)

    def __getattr__(self, name: str) -> Any:
        if name.startswith("_") or not hasattr(np.ndarray, name):
            raise AttributeError(f"{type(self).__name__} has no {name!r}; its mask is .tf.")
        return getattr(self.tf, name)

    def __call__(self, table: object) -> np.ndarray:
        """Serve ``T.loc[:, result]``: pandas takes no foreign mask, but calls a callable key."""
        return self.tf if is_table(table) or is_series(table) else self._refuse()

    def __iter__(self) -> Iterator[Any]:
        return super().__iter__() if is_unpacking(sys._getframe(1)) else self._refuse()

    def _refuse(self, *arguments: object) -> NoReturn:
        raise OptionError(
            f"This result holds the outputs {' and '.join(self._outputs)}. Use its .tf for the "
            f"mask, or unpack it: {', '.join(self._outputs)} = result."
        )

    __getitem__ = __setitem__ = __contains__ = __reversed__ = __bool__ = _refuse
