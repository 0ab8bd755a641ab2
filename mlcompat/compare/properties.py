"""What is compared of one of our objects: its public properties, without clock readings."""

from collections.abc import Mapping

from mlcompat.core.objects import MatlabObject
from mlcompat.data.arrays import is_table
from mlcompat.partitions.cvpartition import cvpartition

_CLOCKS = ("Time", "elapsedTime")  # No two runs agree on these.
# Only these are searched for clocks, since a user's table may well have a column named Time.
_SOLVER_REPORTS = ("ConvergenceInfo", "TrainingHistory", "FitInfo")


def public_properties(value: MatlabObject) -> dict[str, object]:
    if isinstance(value, cvpartition):
        return {"folds": value.folds}
    names = [name for name in dir(value) if not name.startswith("_") and name not in _CLOCKS]
    if vars(value).get("_trained", ()) is None:
        names.remove("Trained")  # Each would be fitted anew, from what is compared anyway.
    # Some exist only if the fit was asked for them, as a forest's out-of-bag results do.
    members = {name: getattr(value, name) for name in names if hasattr(value, name)}
    return {
        name: _untimed(member) if name in _SOLVER_REPORTS else member
        for name, member in members.items()
        if is_data(member)
    }


def is_data(member: object) -> bool:
    """Tell a property from a method. A fitted transform can be called, and is data too."""
    return isinstance(member, MatlabObject) or not callable(member)


def _untimed(report: object) -> object:
    if is_table(report):
        return report.drop(columns=list(_CLOCKS), errors="ignore")
    if isinstance(report, Mapping):
        return {name: _untimed(report[name]) for name in report if name not in _CLOCKS}
    return report
