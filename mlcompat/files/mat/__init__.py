"""The bytes of a MAT-file."""
