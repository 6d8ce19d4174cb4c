"""The order in which things happen in each mode."""
