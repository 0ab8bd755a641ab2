"""``prData``: the toolbox's data sets.

iris.csv: measured by Edgar Anderson (1935) and published by R. A. Fisher (1936); in millimetres.
wine.csv: by M. Forina and others, donated by Stefan Aeberhard (1991).
Both are in the UCI repository under CC BY 4.0, and were made from scikit-learn's copies.
"""

from importlib import resources
from typing import Any

import numpy as np

from mlcompat.core.rules import FLAG, choice, integer
from mlcompat.core.structs import Struct
from mlcompat.core.unpacking import warn_of_forgotten_nargout
from mlcompat.toolbox.datasets.generated import GENERATORS
from mlcompat.toolbox.design_sets import read_samples
from mlcompat.toolbox.recognition_rates import show_samples

_CLASS_NAMES = {
    "iris": ["Setosa", "Versicolour", "Virginica"],
    "wine": ["Class 1", "Class 2", "Class 3"],
}
_NAME = choice(*_CLASS_NAMES, *GENERATORS, refused=("abalone", "digit", "gender"))


def prData(dataName: str, showPlot: bool = False, *, nargout: int = 1) -> Any:
    """Give a design set by name.

    Parameters
    ----------
    dataName : str
        "iris" or "wine"; or a set drawn from the random stream: "random2", "random3", "random6",
        "nonlinearSeparable", "linSeparable", "3classes", "peaks", "taiji", "ltr1d"; or "2spirals".
    showPlot : bool, default False
    nargout : 1 or 2
        With 2, the samples are sorted by class and dealt in turn to a test and a training set.

    Returns
    -------
    DS : Struct
        The whole set, or the training half.
    TS : Struct
        The test half.

    Examples
    --------
    >>> DS, TS = ml.prData("wine", nargout=2)
    >>> DS.input.shape
    (13, 89)
    """
    name, count = _NAME.check("dataName", dataName), integer(1, 2).check("nargout", nargout)
    DS = _read(name) if name in _CLASS_NAMES else _generate(name)
    if FLAG.check("showPlot", showPlot):
        show_samples(DS, read_samples(DS), None)
    if count == 1:
        warn_of_forgotten_nargout(2)
        return Struct(dataName=name, **DS)
    order = np.argsort(DS.output, kind="stable")
    halves = order[1::2], order[::2]
    return tuple(Struct(DS, input=DS.input[:, half], output=DS.output[half]) for half in halves)


def _read(name: str) -> Struct:
    header, *rows = (
        resources.files(__name__).joinpath(f"{name}.csv").read_text("utf-8").splitlines()
    )
    table = np.loadtxt(rows, delimiter=",")
    return Struct(
        inputName=header.split(",")[:-1],
        outputName=list(_CLASS_NAMES[name]),
        input=table[:, :-1].T.copy(),
        output=table[:, -1].astype(int),
    )


def _generate(name: str) -> Struct:
    X, classes = GENERATORS[name]()
    is_ranking = name == "ltr1d"
    prefix = "rank" if is_ranking else "output-"
    return Struct(
        inputName=["input"] if is_ranking else [f"input-{index + 1}" for index in range(len(X))],
        outputName=[f"{prefix}{index + 1}" for index in range(classes.max())],
        input=X,
        output=classes,
    )
