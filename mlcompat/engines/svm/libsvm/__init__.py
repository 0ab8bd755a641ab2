"""The Gaussian classifier on LIBSVM's path: last-index ties, single-precision rows, and votes."""
