"""The table of how a partition shares out its classes or groups."""

from collections.abc import Iterable
from typing import TYPE_CHECKING

import numpy as np

if TYPE_CHECKING:
    import pandas as pd


def share_table(
    sets: Iterable[tuple[str, np.ndarray]], labels: np.ndarray, is_grouped: bool
) -> "pd.DataFrame":
    """Count the labels in each set, which comes as its name and the label codes of its rows."""
    import pandas as pd

    subject = "Group" if is_grouped else "Stratification"
    parts = []
    for name, codes in sets:
        counts = np.bincount(codes, minlength=len(labels))
        # A group is absent from most test sets by design; an absent class is worth seeing.
        shown = counts > 0 if is_grouped else slice(None)
        columns = {f"{subject}Label": labels[shown], f"{subject}Count": counts[shown]}
        percent = {"PercentInSet": 100 * counts[shown] / len(codes)}
        parts.append(pd.DataFrame({"Set": name, "SetSize": len(codes)} | columns | percent))
    return pd.concat(parts, ignore_index=True)
