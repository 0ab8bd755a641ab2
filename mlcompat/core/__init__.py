"""The calling rules and the machinery that every function shares."""
