"""What the models of fitcsvm and fitrsvm share."""

import math
from typing import Any, Self, Unpack

import numpy as np

from mlcompat.core.errors import DataError, OptionError
from mlcompat.core.notices import held_warnings, warn
from mlcompat.core.objects import remembered
from mlcompat.core.options import matlab_call
from mlcompat.core.rules import COUNT
from mlcompat.core.structs import Struct
from mlcompat.data import dummies
from mlcompat.data.dataset import Dataset
from mlcompat.engines.svm.decisions import Expansion
from mlcompat.engines.svm.solver import State
from mlcompat.learners.svm.dual import Dual, divided, kernel_of
from mlcompat.learners.svm.options import LogOptions
from mlcompat.learners.svm.rows import TrainingRows
from mlcompat.learners.svm.solving import Solution, solution_of
from mlcompat.models.model import FullModel, UsesDummies
from mlcompat.models.template import Template


class HasSupportVectors(UsesDummies):
    """An SVM, full or compact. Its SupportVectors are standardized, but not divided by Scale."""

    Alpha: np.ndarray
    Beta: np.ndarray  # Empty unless the kernel is linear.
    Bias: float
    KernelParameters: Struct
    SupportVectors: np.ndarray

    def discardSupportVectors(self) -> Self:
        """Give a smaller copy of a linear SVM, which predicts the same from Beta alone.

        Returns
        -------
        model

        Examples
        --------
        >>> Mdl = ml.fitcsvm([1, 2, 4, 5], [0, 0, 1, 1]).discardSupportVectors()
        >>> Mdl.Alpha.size, Mdl.Beta, Mdl.Bias
        (0, array([1.]), -3.0)
        """
        if (function := self.KernelParameters["Function"]) != "linear":
            raise OptionError(
                "discardSupportVectors needs a model with the linear kernel; this one has the "
                f"KernelFunction {function!r}."
            )
        return self._replace(**self._no_support_vectors())

    def _no_support_vectors(self) -> dict[str, np.ndarray]:
        return {"Alpha": np.empty(0), "SupportVectors": np.empty((0, len(self.Beta)))}

    def _coefficients(self) -> np.ndarray:
        return self.Alpha

    @remembered
    def _engine(self) -> Expansion:
        parameters, width = self.KernelParameters, dummies.dummy_widths(self._encoding).sum()
        if not 0 < parameters["Scale"] < math.inf or parameters.get("Order", 1) < 1:
            raise DataError("The model's KernelParameters need a Scale and an Order above 0.")
        if parameters["Function"] == "linear":
            vectors, coefficients = self.Beta[None], np.ones(1)
        else:
            vectors = divided(self.SupportVectors, parameters["Scale"])
            coefficients = self._coefficients()
        has_scaling = self.Mu.shape == self.Sigma.shape and self.Mu.shape in ((0,), (width,))
        if vectors.shape != (*coefficients.shape, width) or not has_scaling:
            raise DataError("The model's support vectors, Alpha, Beta, Mu and Sigma do not agree.")
        return Expansion.of(kernel_of(parameters), vectors, coefficients, float(self.Bias))

    def _decisions(self, matrix: np.ndarray) -> np.ndarray:
        points = divided(self._expanded(matrix), self.KernelParameters["Scale"])
        return self._engine.decisions(points)

    def _machine_summary(self) -> dict[str, Any]:
        name = "Beta" if self.Beta.size and not self.Alpha.size else "Alpha"
        shown = self._columns_of(name) | self._properties("Bias", "KernelParameters")
        return shown | (self._properties("Mu", "Sigma") if self.Mu.size else {})

    def _columns_of(self, *names: str) -> dict[str, Any]:
        """Give vectors as the columns that MATLAB displays."""
        return {name: getattr(self, name)[:, None] for name in names}


class HasSolution(FullModel, HasSupportVectors):
    """A full SVM. BoxConstraints and Gradient are 0 for a row with a missing value."""

    BoxConstraints: np.ndarray
    ConvergenceInfo: Struct
    Gradient: np.ndarray
    IsSupportVector: np.ndarray
    NumIterations: int
    _settings: Struct  # The options as they were used, with every default filled in.
    _unknowns: np.ndarray  # The solver's own Alpha, from which `resume` goes on.

    @classmethod
    def _solved(cls, template: Template, data: Dataset, solution: Solution) -> Self:
        """Build the model, with a warning if the solver did not converge."""
        if not solution.has_converged:
            warn(_limit_warning(solution, can_resume=data.rows is None))
        model = cls._fitted(template, data, **cls._solution_fields(solution))
        is_dropped = model._settings.get("SaveSupportVectors") is False and model.Beta.size
        return model.discardSupportVectors() if is_dropped else model

    @classmethod
    def _solution_fields(cls, solution: Solution) -> dict[str, Any]:
        dual, state, coefficients = solution.dual, solution.report.state, solution.coefficients
        rows, is_support = dual.rows, coefficients != 0
        return {
            "Alpha": coefficients[is_support],
            "Beta": solution.beta(),
            "Bias": solution.report.bias,
            "KernelParameters": dual.kernel,
            "SupportVectors": dual.points[is_support],
            "Mu": dual.scaling.Mu,
            "Sigma": dual.scaling.Sigma,
            "BoxConstraints": rows.spread(dual.problem.boxes[: len(rows.y)]),
            "ConvergenceInfo": solution.convergence(),
            "Gradient": rows.spread(np.asarray(state.gradient)),
            "IsSupportVector": rows.spread(is_support),
            "NumIterations": state.iterations,
            "_settings": dual.settings,
            "_unknowns": state.alpha,
        }

    @property
    def ModelParameters(self) -> Struct:
        return self._settings

    @property
    def Solver(self) -> str:
        return str(self._settings["Solver"])

    @property
    def OutlierFraction(self) -> float:
        return float(self._settings["OutlierFraction"])

    @property
    def ShrinkagePeriod(self) -> int:
        return int(self._settings["ShrinkagePeriod"])

    @property
    def CacheInfo(self) -> Struct:
        return Struct(Size=self._settings["CacheSize"], Algorithm="Queue")

    @matlab_call(fill_defaults=False, has_defaults=False)
    def resume(self, numIter: int, *pairs: object, **options: Unpack[LogOptions]) -> Self:
        """Train on from where the solver stopped, and give a new model.

        Parameters
        ----------
        numIter : int
            The most iterations to add.

        Returns
        -------
        model
            Verbose and NumPrint stay as they were, unless they are given.

        Examples
        --------
        >>> x = np.linspace(0, 1, 20)
        >>> Mdl = ml.fitcsvm(x, x > 0.4, BoxConstraint=10)
        >>> Mdl.resume(100).NumIterations == Mdl.NumIterations
        True
        """
        changes = {name: value for name, value in options.items() if value is not None}
        changes["IterationLimit"] = self.NumIterations + COUNT.check("numIter", numIter)
        solution = solution_of(*self._where_stopped(Struct(self._settings | changes)))
        earlier, later = self.ConvergenceInfo["History"], solution.history
        is_new = ~np.isin(later["NumIterations"], earlier["NumIterations"])
        history = Struct({name: np.append(earlier[name], later[name][is_new]) for name in later})
        data = self._training_data()
        return self._solved(self._template, data, solution._replace(history=history))

    def _where_stopped(self, settings: Struct) -> tuple[Dual, State]:
        with held_warnings():  # The fit has given them already.
            rows = TrainingRows.of(self._data)
        dual = Dual.of(rows, Struct(settings, KernelScale=self.KernelParameters["Scale"]))
        is_solved = np.tile(rows.mask, len(dual.problem.signs) // len(rows.y))
        shapes = self.BoxConstraints.shape, self.Gradient.shape, self._unknowns.shape
        if shapes != (rows.mask.shape, is_solved.shape, dual.problem.signs.shape):
            raise DataError("The model's BoxConstraints and Gradient do not agree with its rows.")
        dual = dual.without(self.BoxConstraints[rows.mask] == 0)._replace(settings=settings)
        return dual, State(self._unknowns, self.Gradient[is_solved], self.NumIterations)

    def _solver_summary(self) -> dict[str, Any]:
        shown = self._columns_of("BoxConstraints") | self._properties("ConvergenceInfo")
        return shown | self._columns_of("IsSupportVector") | self._properties("Solver")


def _limit_warning(solution: Solution, can_resume: bool) -> str:
    remedies = {
        "pass Standardize=True": not solution.dual.scaling.Mu.size,
        "give a finite BoxConstraint": solution.dual.settings["BoxConstraint"] == math.inf,
        "raise the limit": True,
        "call resume": can_resume,
    }
    advice = ", or ".join(remedy for remedy, applies in remedies.items() if applies)
    return (
        f"The SVM did not converge within its IterationLimit of {solution.report.state.iterations}"
        f". To reach the optimum, {advice}."
    )
