"""An unfitted learner, as a value that can be kept, copied with other options, and nested."""

from collections.abc import Mapping
from typing import TYPE_CHECKING, ClassVar, Literal, Self

from mlcompat.core.objects import MatlabObject, remembered
from mlcompat.core.options import declared, defaults
from mlcompat.core.structs import Struct
from mlcompat.data.arrays import Data
from mlcompat.data.dataset import Dataset
from mlcompat.partitions.cvpartition import cvpartition

if TYPE_CHECKING:
    from mlcompat.models.model import HoldsData

Draws = Literal["nothing", "planned", "unknown"]


class Template(MatlabObject):
    """A learner's options, and how it fits. A learner subclasses its task's template."""

    Method: ClassVar[str]  # MATLAB's name for the learner, such as "KNN".
    Type: ClassVar[str]  # "classification" or "regression".
    Options: ClassVar[type]  # The declaration of the learner's own options.

    given: Struct  # Only what the user chose. An "auto" stays so, and each fit resolves it anew.

    @classmethod
    def of(cls, options: Mapping[str, object]) -> Self:
        """Pick the learner's own options out of checked ones. None stands for the default."""
        own = declared(cls.Options)
        given = {name: value for name, value in options.items() if name in own}
        template = cls(given=Struct({k: v for k, v in given.items() if v is not None}))
        template.check()
        return template

    @remembered
    def options(self) -> Struct:
        """Every option: the given ones laid over the defaults."""
        return Struct(defaults(self.Options) | self.given)

    def replace(self, **changes: object) -> Self:
        """Give the same learner with some options changed, and checked."""
        own = declared(self.Options)
        return self.of(self.given | {k: own[k].check(k, value) for k, value in changes.items()})

    def check(self) -> None:
        """Refuse options that contradict each other."""

    def fit(self, data: Dataset) -> "HoldsData":
        """Fit `weighted` rows. Any random numbers come from ``current_stream()``."""
        raise NotImplementedError

    @property
    def draws(self) -> Draws:
        """What `fit` takes from the stream. Fits run side by side unless it is "unknown"."""
        return "nothing"

    def skip(self, data: Dataset) -> None:
        """Advance the stream as `fit` is likely to, where the draws are "planned".

        A wrong guess costs time, and never changes a result.
        """

    def weighted(self, data: Dataset) -> Dataset:
        """Turn the given weights of some rows into the weights that `fit` uses."""
        return data

    def read(self, X: Data, Y: Data, options: Struct) -> Dataset:
        """Read a call's data, without the rows that the learner cannot use."""
        raise NotImplementedError

    def cross_validated(self, data: Dataset, partition: cvpartition) -> "HoldsData":
        """Fit the folds of `weighted` rows, and give the task's partitioned model."""
        raise NotImplementedError

    def _title(self) -> str:
        return f"Fit template for {self.Type} {self.Method}.\n"

    def _displayed(self) -> Mapping[str, object]:
        shown = {name: self.given.get(name) for name in self.options}
        return shown | self._properties("Method", "Type")
