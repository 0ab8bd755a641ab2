"""Searches over subsets of features, and the toolbox around input selection."""
