"""k-means, and Gaussian mixtures by expectation maximization."""
