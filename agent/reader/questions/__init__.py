"""Make a query of the phrases that cover a question."""
