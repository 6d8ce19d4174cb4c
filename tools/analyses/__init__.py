"""Statistics and tests."""
