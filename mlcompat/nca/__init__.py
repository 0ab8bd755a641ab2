"""Feature selection by neighbourhood component analysis."""
