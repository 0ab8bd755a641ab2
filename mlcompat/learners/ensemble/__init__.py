"""Ensembles: bagging, boosting and random subspaces."""
