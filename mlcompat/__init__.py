"""MATLAB's machine-learning functions in Python: the same calls, the same digits."""

# SciPy needs this module, and Python refuses to import it once the main thread has ended.
import concurrent.futures.thread  # noqa: F401

import lazy_loader

__version__ = "0.2.0.dev0"

# The names stand in __init__.pyi. A script imports only the families that it uses.
__getattr__, __dir__, __all__ = lazy_loader.attach_stub(__name__, __file__)
