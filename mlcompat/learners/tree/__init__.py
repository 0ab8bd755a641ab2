"""Single decision trees, and what all learners made of trees share."""
