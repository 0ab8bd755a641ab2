"""Naive Bayes: each class's density of each predictor, by family of distributions.

Every family adds its log densities to ``scores``, which has a row per observation and a column
per class. A missing entry adds nothing, and neither does a class without training rows.
"""
