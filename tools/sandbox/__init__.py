"""Model-written Python, which never runs in this process and never unconfined."""
