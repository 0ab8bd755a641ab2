"""Minimisers that know nothing of the objective."""
