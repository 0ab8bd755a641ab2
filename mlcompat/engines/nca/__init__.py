"""The objective and the predictions of neighbourhood component analysis."""
