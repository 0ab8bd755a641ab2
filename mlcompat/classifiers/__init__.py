"""Classifier engines on plain arrays, each with its fast leave-one-out."""
