"""The boundary between each pair of classes."""

from typing import NamedTuple

import numpy as np

from mlcompat.core.memory import require_memory
from mlcompat.core.structs import Struct, read_only
from mlcompat.data.classes import Classes
from mlcompat.engines.gaussian.discriminant import Discriminant

_STRUCT_BYTES = 1000


class FieldNames(NamedTuple):
    """``fitcdiscr`` and ``classify`` name the same fields differently."""

    kind: str
    constant: str
    linear: str
    quadratic: str
    first: str
    second: str


def boundaries(
    discriminant: Discriminant,
    log_prior: np.ndarray,
    classes: Classes,
    kind: str,
    fields: FieldNames,
) -> np.ndarray:
    """Give a struct for each i and j, whose polynomial is ln(posterior i / posterior j)."""
    count, columns = discriminant.means.shape
    is_linear = discriminant.form.is_linear
    size = columns if is_linear or discriminant.shrinkage == 1 else columns**2
    require_memory(
        count**2 * (8 * size + _STRUCT_BYTES), "The coefficients of all pairs of classes"
    )
    terms = [fields.constant, fields.linear, fields.quadratic][: 2 if is_linear else 3]
    polynomials, names = discriminant.polynomials(log_prior), classes.levels.tolist()
    structs = np.empty((count, count), object)
    for i, j in np.ndindex(count, count):
        struct = Struct({fields.kind: "" if i == j else kind})
        for term, own, other in zip(terms, polynomials[i], polynomials[j], strict=False):
            with np.errstate(invalid="ignore"):  # Two classes without rows have no boundary.
                struct[term] = np.empty(0) if i == j else np.subtract(own, other)  # type: ignore[arg-type]
        structs[i, j] = read_only(struct | {fields.first: names[i], fields.second: names[j]})
    return structs
