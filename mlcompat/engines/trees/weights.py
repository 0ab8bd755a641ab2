"""Sums of weights in the order that gives MATLAB's last bit, on which tied splits depend."""

import numpy as np

from mlcompat.compiled.jit import kernel, kernel_input


@kernel
def _lane_totals(weights: np.ndarray, codes: np.ndarray, classes: int) -> np.ndarray:
    lanes = np.zeros((classes, 4))
    for row in range(len(weights)):
        lanes[codes[row] if classes > 1 else 0, row & 3] += weights[row]
    totals = np.empty(classes)
    for code in range(classes):
        totals[code] = lanes[code, 0] + lanes[code, 1] + lanes[code, 2] + lanes[code, 3]
    return totals


def class_totals(weights: np.ndarray, codes: np.ndarray, classes: int) -> np.ndarray:
    """Add up each class's weights in four lanes, of which lane j takes rows j, j + 4, ..."""
    return _lane_totals(kernel_input(weights), kernel_input(codes, np.int64), classes)


def lane_sum(weights: np.ndarray) -> float:
    """Add up all the weights in four lanes."""
    return float(class_totals(weights, np.empty(0, np.int64), 1)[0])
