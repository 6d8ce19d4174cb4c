"""Charts: what to draw, its points, and the plotly figure."""
