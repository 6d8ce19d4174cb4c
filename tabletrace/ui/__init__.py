"""Renderers that the pages share."""
