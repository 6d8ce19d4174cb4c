"""The tools that make a table from a table."""
