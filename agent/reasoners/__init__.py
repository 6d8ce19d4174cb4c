"""What decides on the next step: the built-in reader, or a model."""
