"""Feature weights by neighbourhood component analysis."""
