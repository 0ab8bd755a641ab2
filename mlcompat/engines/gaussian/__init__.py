"""Means, covariances and normal densities."""
