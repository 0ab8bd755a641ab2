"""Our objects, tables and categoricals as plain structs, and back. docs/files.md has the format."""
