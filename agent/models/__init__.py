"""Talking to models: providers, prompts and replies."""
