"""Quantile and least-squares regression by networks and linear models."""
