"""Numba's flags, its cache and explicit vectors: the only code that knows numba's internals."""
