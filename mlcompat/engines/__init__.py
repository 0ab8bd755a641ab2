"""Arithmetic on plain arrays, with no MATLAB names, labels or options."""
