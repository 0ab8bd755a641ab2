"""Distances, and the search for nearest rows."""
