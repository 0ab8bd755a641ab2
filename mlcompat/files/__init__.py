"""``load`` and ``save``."""
