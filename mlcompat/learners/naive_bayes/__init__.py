"""Naive Bayes: fitcnb, its template and its models."""
