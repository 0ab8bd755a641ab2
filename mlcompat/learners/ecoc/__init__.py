"""Many classes from binary learners, by error-correcting output codes."""
