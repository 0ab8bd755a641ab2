"""Performance curves and the confusion chart."""
