"""Whole fits run side by side, with the results of the loop written out."""
