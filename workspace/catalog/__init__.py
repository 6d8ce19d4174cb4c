"""What is known about the tables, their columns and their keys."""
