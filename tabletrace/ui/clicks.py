"""A double click on a button counts once."""

import streamlit as st

# By its second click a list may have moved up, and the server cannot tell that from a click meant for the next item.
# Touch screens and slow hands give two single clicks, so the time and the place count as well as the browser's tally.
SCRIPT = """
<script id="tt-clicks">
if (!window.ttClicks) {
  window.ttClicks = true;
  const MILLISECONDS = 800, PIXELS = 6;
  const BUTTONS = ".stButton button, .stFormSubmitButton button, .stDownloadButton button, .stPopover button";
  let last = null;
  window.addEventListener("click", (click) => {
    const byKeyboard = click.detail === 0;
    if (byKeyboard || !click.target.closest?.(BUTTONS)) return;
    const soon = last && MILLISECONDS > click.timeStamp - last.timeStamp;
    const near = last && PIXELS > Math.hypot(click.clientX - last.clientX, click.clientY - last.clientY);
    if (click.detail > 1 || (soon && near)) {
      click.preventDefault();
      click.stopImmediatePropagation();
    } else {
      last = click;
    }
  }, true);
}
</script>
"""


def ignore_double_clicks() -> None:
    st.html(SCRIPT, unsafe_allow_javascript=True)
