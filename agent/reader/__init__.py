"""From a question's words to a query, with no model."""
