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


def doubt_line(warnings: list[str]) -> None:
    """One line, which opens to give every warning in full."""
    first, *others = map(html.escape, warnings)
    more = f'<span class="tt-more">and {len(others)} more</span>' if others else ""
    rest = "".join(f"<p>{text}</p>" for text in others)
    st.html(
        f'<details class="tt-doubt"><summary><span class="tt-first">⚠ {first}</span>{more}</summary>{rest}</details>'
    )


STYLE = """<style>
.tt-text { margin: 0; white-space: pre-wrap; overflow-wrap: anywhere; }
.tt-quiet { opacity: .72; font-size: .88rem; }
.tt-question { font-size: 1.05rem; font-weight: 600; }
.tt-label { display: block; font-size: .72rem; font-weight: 700; letter-spacing: .06em;
  text-transform: uppercase; opacity: .7; }
.tt-answer { font-size: 1.3rem; line-height: 1.5; white-space: pre-wrap; overflow-wrap: anywhere; }
.tt-answer.long { font-size: 1.1rem; }
.tt-body { font-size: 1rem; }
.tt-answer :is(p, ul, ol, table, pre, blockquote) { margin: 0 0 .6rem; font-size: inherit; }
.tt-answer > :is(p, ul, ol, table, pre, blockquote):not(:first-child) { font-size: 1rem; }
.tt-answer :is(ul, ol) { padding-left: 1.6em; }
.tt-answer li { margin: 0 0 .15rem; font-size: inherit; }
.tt-answer li > * { margin-bottom: 0; }
.tt-answer h4 { margin: .8rem 0 .2rem; padding: 0; font-size: 1rem; font-weight: 700; }
.tt-answer blockquote { padding-left: .8rem; border-left: 3px solid rgb(128 128 128 / .35); }
.tt-answer table { display: block; max-width: 100%; overflow-x: auto; border-collapse: collapse;
  font-variant-numeric: tabular-nums; }
.tt-answer :is(th, td) { padding: .25rem .9rem; text-align: left; overflow-wrap: normal;
  border-bottom: 1px solid rgb(128 128 128 / .3); }
.tt-answer td > .tt-figure { font-weight: inherit; border-bottom-width: 1px; white-space: nowrap; }
.tt-doubt { font-size: .88rem; color: color-mix(in srgb, currentColor 35%, #d9730d); }
.tt-doubt summary { display: flex; gap: .5rem; cursor: pointer; }
.tt-doubt:not([open]) .tt-first { overflow: hidden; white-space: nowrap; text-overflow: ellipsis; }
.tt-doubt p { margin: .2rem 0 0; font-size: inherit; }
.tt-more { flex: none; text-decoration: underline; }
.tt-doubt[open] .tt-more { display: none; }
.tt-figure { all: unset; cursor: pointer; font-weight: 650; border-bottom: 2px dotted var(--st-primary-color); }
.tt-figure:hover, .tt-figure:focus-visible { color: var(--st-primary-color); border-bottom-style: solid; }
.tt-figure.failed { border-bottom: none; text-decoration: underline wavy var(--st-red-color);
  color: var(--st-red-text-color); }
.tt-figure.doubted { border-bottom: none; text-decoration: underline wavy var(--st-orange-color); }
.tt-figure.failed::after { content: " ⚠"; }
</style>"""
