"""Which rows train and which test, and the cross-validation of a user's function."""
