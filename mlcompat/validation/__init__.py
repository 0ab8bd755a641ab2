"""Partitions and cross-validation, for any learner."""
