"""What all classifiers share: labels from scores, losses, margins and cross-validation."""
