"""Decision trees as flat arrays: growing, pruning and routing (Breiman et al., 1984)."""
