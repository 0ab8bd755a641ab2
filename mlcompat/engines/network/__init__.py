"""Dense networks. A linear model is one without hidden layers."""
