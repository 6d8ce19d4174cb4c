"""A double click on a button counts once, and a click on any chart selects."""

import streamlit as st

# By its second click a list may have moved up, and the server cannot tell that from a click meant for the next item.
# Touch screens and slow hands give two single clicks, so the time and the place count as well as the browser's tally.
SCRIPT = """
<script class="tt-script">
if (!window.ttClicks) {
  window.ttClicks = true;
  const MILLISECONDS = 800, PIXELS = 6;
  const BUTTONS = ".stButton button, .stFormSubmitButton button, .stDownloadButton button, .stPopover button";
  let last = null;
  window.addEventListener("click", (click) => {
    const byKeyboard = click.detail === 0;
    if (byKeyboard || !click.target.closest?.(BUTTONS) || click.target.closest(".st-key-stepper")) return;
    const soon = last && MILLISECONDS > click.timeStamp - last.timeStamp;
    const near = last && PIXELS > Math.hypot(click.clientX - last.clientX, click.clientY - last.clientY);
    if (click.detail > 1 || (soon && near)) {
      click.preventDefault();
      click.stopImmediatePropagation();
    } else {
      last = click;
    }
  }, true);
  // Plotly has no selection for these two kinds, so their clicks are passed on as one.
  window.addEventListener("pointerdown", (press) => {
    const chart = press.target.closest?.(".js-plotly-plot");
    if (!chart || chart.ttSelects) return;
    chart.ttSelects = true;
    chart.on("plotly_click", ({ points: [point] }) => {
      if (["pie", "heatmap"].includes(point.data.type)) {
        chart.emit("plotly_selected", { points: [{ customdata: point.customdata }] });
      }
    });
  }, true);
}
</script>
"""


def handle_clicks() -> None:
    st.html(SCRIPT, unsafe_allow_javascript=True)
