"""The toolbox's classifiers, each with its shortcut for leave-one-out."""
