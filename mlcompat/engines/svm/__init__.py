"""Kernel rows and sequential minimal optimization."""
