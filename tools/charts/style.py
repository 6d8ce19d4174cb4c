"""The colours and labels that every chart shares."""

import html

# Okabe and Ito's palette, which stays distinct under colour blindness, then mid-tones that show on a dark page too.
PALETTE = ["#0072B2", "#E69F00", "#009E73", "#CC79A7", "#56B4E9", "#D55E00", "#999933", "#7A68C9", "#AA4499", "#44AA99"]


def plain_label(text: str) -> str:
    """Plotly reads tags, links and %{...} in labels, and a file's text must stay text."""
    return html.escape(text, quote=False).replace("%{", "%&#123;").replace("$", "&#36;")
