"""Tabletrace's web app: streamlit run app.py"""

from tabletrace.ui.frame import run_app

run_app()
