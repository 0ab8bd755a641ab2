"""Discriminant analysis: ``fitcdiscr`` and ``classify``."""
