"""What all learners share: templates, fitting, predictions, losses and cross-validation."""
