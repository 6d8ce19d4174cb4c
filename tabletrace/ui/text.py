"""Text from files and models stays text: it is never read as Markdown or HTML."""

import html
import re

import streamlit as st


def literal(text: str) -> str:
    """For the places that take only Markdown, such as a button's label."""
    escaped = re.sub(r"([!-/:-@\[-`{-~])", r"\\\1", " ".join(text.split()))
    # Emoji, arrows and links are found after the escapes are gone, so an invisible joiner breaks them up.
    return re.sub(r"(\\[:@])(?=\S)|(\\[-<>=~])(?=\\[-<>=])|(www)(?=\\\.)", "\\g<0>\u2060", escaped)


def paragraph(text: str, style: str = "") -> None:
    st.html(f'<p class="tt-text {style}">{html.escape(text)}</p>')


def labelled(label: str, text: str) -> None:
    st.html(f'<p class="tt-text"><span class="tt-label">{label}</span>{html.escape(text)}</p>')


STYLE = """<style>
.tt-text { margin: 0; white-space: pre-wrap; overflow-wrap: anywhere; }
.st-key-latest-turn { scroll-margin-top: 4.5rem; }
.stElementContainer:has(#tt-clicks) { display: none; }
.tt-quiet { opacity: .72; font-size: .88rem; }
.tt-question { font-size: 1.05rem; font-weight: 600; }
.tt-label { display: block; font-size: .72rem; font-weight: 700; letter-spacing: .06em;
  text-transform: uppercase; opacity: .6; }
.tt-answer { font-size: 1.3rem; line-height: 1.5; white-space: pre-wrap; overflow-wrap: anywhere; }
.tt-answer.long { font-size: 1.1rem; }
.tt-body { font-size: 1rem; }
.tt-heading { display: block; margin-top: .8rem; font-weight: 700; }
.tt-figure { all: unset; cursor: pointer; font-weight: 650; border-bottom: 2px dotted var(--st-primary-color); }
.tt-figure:hover, .tt-figure:focus-visible { color: var(--st-primary-color); border-bottom-style: solid; }
.tt-figure.failed { border-bottom: none; text-decoration: underline wavy var(--st-red-color);
  color: var(--st-red-text-color); }
.tt-figure.failed::after { content: " ⚠"; }
@media (max-width: 1000px) {
  [class*="st-key-sides-"] [data-testid="stHorizontalBlock"]:has(> [data-testid="stColumn"]) {
    flex-wrap: wrap-reverse; }
  .st-key-samples [data-testid="stColumn"], [class*="st-key-sides-"] [data-testid="stColumn"] { min-width: 100%; }
}
</style>"""
