"""Tabletrace's web app: streamlit run app.py"""

import streamlit as st

from tabletrace.hosting.launcher import MIDDLEWARE, lifespan
from tabletrace.ui.frame import run_app

if __name__ == "__main__":
    run_app()
else:
    # `streamlit run` finds this assignment and imports the file to serve it. Each redraw then runs it as a script.
    app = st.App(__file__, middleware=MIDDLEWARE, lifespan=lifespan)
