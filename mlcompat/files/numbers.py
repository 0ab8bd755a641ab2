"""Which of NumPy's numbers a MAT-file's doubles can stand for."""

import numpy as np


def fits_doubles(integers: np.ndarray) -> bool:
    return max(-int(integers.min(initial=0)), int(integers.max(initial=0))) <= 2**53


def stored_dtype(dtype: np.dtype) -> np.dtype:
    """Give doubles for long doubles, which differ between platforms."""
    return np.dtype({"g": "d", "G": "D"}.get(dtype.char, dtype))
