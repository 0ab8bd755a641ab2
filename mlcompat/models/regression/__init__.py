"""What all regression models share, whether they predict the mean or quantiles."""
