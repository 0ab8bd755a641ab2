"""The properties of a fitted network, whatever it predicts."""

from typing import TYPE_CHECKING

import numpy as np

from mlcompat.core.errors import DataError, OptionError
from mlcompat.core.objects import MatlabObject, remembered
from mlcompat.core.structs import ReadOnlyStruct, Struct
from mlcompat.engines.network.network import FittedNetwork, Layer
from mlcompat.learners.network.history import COLUMNS
from mlcompat.models.model import UsesDummies
from mlcompat.plots.curves import plot_curves

if TYPE_CHECKING:
    import pandas as pd
    from matplotlib.axes import Axes


class HasLayers(UsesDummies):
    """What a compact network keeps."""

    LayerWeights: list[np.ndarray]  # Outputs by inputs.
    LayerBiases: list[np.ndarray]
    Activations: str | list[str]  # One for all hidden layers, or one each.
    OutputLayerActivation = "none"

    @property
    def LayerSizes(self) -> int | np.ndarray:
        hidden = [len(biases) for biases in self.LayerBiases[:-1]]
        return hidden[0] if len(hidden) == 1 else np.array(hidden)

    def _output_count(self) -> int:
        raise NotImplementedError

    @remembered
    def _engine(self) -> FittedNetwork:
        if len(self.LayerWeights) != len(self.LayerBiases):
            raise DataError("The model is damaged: its LayerBiases do not fit its LayerWeights.")
        layers, names = list(map(Layer, self.LayerWeights, self.LayerBiases)), self.Activations
        activations = [names] * (len(layers) - 1) if isinstance(names, str) else names
        return FittedNetwork.of(layers, activations, self._output_count())

    def _outputs(self, matrix: np.ndarray) -> np.ndarray:
        return self._engine.outputs(self._expanded(matrix))

    def _layer_summary(self) -> dict[str, object]:
        return self._properties("LayerSizes", "Activations", "OutputLayerActivation")


class HasHistory(MatlabObject):
    """What a full network knows of its training."""

    _convergence: Struct  # ConvergenceInfo, but with a matrix for History: a table can be changed.
    Solver = "LBFGS"

    @property
    def TrainingHistory(self) -> "pd.DataFrame":
        import pandas as pd

        table = pd.DataFrame(self._convergence.History, columns=COLUMNS, copy=True)
        return table.astype({"Iteration": int})

    @property
    def ConvergenceInfo(self) -> Struct:
        return ReadOnlyStruct(self._convergence | {"History": self.TrainingHistory})

    def _plot_history(self, ax: "Axes | None") -> "Axes":
        if not len(history := self._convergence.History):
            raise OptionError("There is no history to plot; fit with StoreHistory=True.")
        column = dict(zip(COLUMNS, history.T, strict=True))
        curves = {
            name: (column["Iteration"], column[f"{name}Loss"])
            for name in ("Training", "Validation")
            if not np.isnan(column[f"{name}Loss"]).all()
        }
        return plot_curves(curves, "Iteration", "Loss", ax)

    def _training_summary(self) -> dict[str, object]:
        return self._properties("Solver", "ConvergenceInfo", "TrainingHistory")
