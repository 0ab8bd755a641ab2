"""Figures drawn from plain arrays."""
